apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gateway}
    spec:
      containers:
        - name: service
          args: [serve, gateway]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: gateway}
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 3Gi}
          ports:
            - {name: http, containerPort: 8400}
          lifecycle:
            # Requests keep arriving until every proxy has learnt that the pod is leaving.
            preStop: {sleep: {seconds: 5}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: gateway}
  ports:
    - {name: http, port: 8400, targetPort: http}
