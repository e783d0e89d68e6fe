apiVersion: apps/v1
kind: Deployment
metadata:
  name: saga
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: saga}
  template:
    metadata:
      labels: {app.kubernetes.io/name: saga}
    spec:
      containers:
        - name: service
          args: [serve, saga]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: saga}
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: saga
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: saga}
