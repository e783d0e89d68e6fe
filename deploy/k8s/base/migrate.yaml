apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  # It fails until PostgreSQL answers, and a migration is all or nothing, so retries are safe.
  backoffLimit: 10
  # A Job cannot be changed, so it makes way for the next version's.
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {app.kubernetes.io/name: migrate, app.kubernetes.io/component: migration}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: procuregraph
          command: [procuregraph]
          args: [migrate]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: migrate}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: trust, mountPath: /etc/procuregraph, readOnly: true}
      volumes:
        - name: trust
          configMap: {name: trust}
