apiVersion: apps/v1
kind: Deployment
metadata:
  name: policy
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: policy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: policy}
    spec:
      containers:
        - name: service
          args: [serve, policy]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: policy}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: policy
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: policy}
