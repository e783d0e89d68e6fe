apiVersion: apps/v1
kind: Deployment
metadata:
  name: mandate
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: mandate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mandate}
    spec:
      containers:
        - name: service
          args: [serve, mandate]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: mandate}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mandate
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: mandate}
