apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: market
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
