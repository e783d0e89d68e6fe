apiVersion: apps/v1
kind: Deployment
metadata:
  name: evidence
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: evidence}
  template:
    metadata:
      labels: {app.kubernetes.io/name: evidence}
    spec:
      containers:
        - name: service
          args: [serve, evidence]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: evidence}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: evidence
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: evidence}
