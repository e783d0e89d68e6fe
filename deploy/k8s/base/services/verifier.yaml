apiVersion: apps/v1
kind: Deployment
metadata:
  name: verifier
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: verifier}
  template:
    metadata:
      labels: {app.kubernetes.io/name: verifier}
    spec:
      containers:
        - name: service
          args: [serve, verifier]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: verifier}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: verifier
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: verifier}
