# The practice market has open controls and listens only on loopback, so it shares the saga's pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: saga
spec:
  strategy:
    type: Recreate
    rollingUpdate: null
  template:
    spec:
      # The market stops after the saga, and its chain is lost if it is killed before it has saved.
      terminationGracePeriodSeconds: 120
      initContainers:
        - name: market
          restartPolicy: Always
          image: procuregraph-market
          command: [python, -m, procuregraph_sandbox]
          args: [--dir=/var/lib/market, --anvil=/usr/local/bin/anvil, --port=8402, --rpc-port=8545]
          envFrom:
            - secretRef: {name: market}
          startupProbe:
            exec:
              command: [test, -f, /var/lib/market/market.json]
            periodSeconds: 2
            failureThreshold: 60
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: market, mountPath: /var/lib/market}
            - {name: market-scratch, mountPath: /tmp}
      volumes:
        - name: market
          persistentVolumeClaim: {claimName: market}
        - name: market-scratch
          emptyDir: {sizeLimit: 1Gi}
