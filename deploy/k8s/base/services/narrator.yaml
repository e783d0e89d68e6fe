apiVersion: apps/v1
kind: Deployment
metadata:
  name: narrator
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: narrator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: narrator}
    spec:
      containers:
        - name: service
          args: [serve, narrator]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: narrator}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: narrator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: narrator}
