apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: mandate
spec:
  scaleTargetRef: {name: mandate}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.procuregraph.svc:8222
        account: $G
        stream: PROCUREGRAPH
        consumer: mandate
        lagThreshold: "64"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: evidence
spec:
  scaleTargetRef: {name: evidence}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.procuregraph.svc:8222
        account: $G
        stream: PROCUREGRAPH
        consumer: evidence
        lagThreshold: "64"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: policy
spec:
  scaleTargetRef: {name: policy}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.procuregraph.svc:8222
        account: $G
        stream: PROCUREGRAPH
        consumer: policy
        lagThreshold: "64"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: saga
spec:
  scaleTargetRef: {name: saga}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.procuregraph.svc:8222
        account: $G
        stream: PROCUREGRAPH
        consumer: saga
        lagThreshold: "64"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: verifier
spec:
  scaleTargetRef: {name: verifier}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.procuregraph.svc:8222
        account: $G
        stream: PROCUREGRAPH
        consumer: verifier
        lagThreshold: "64"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: narrator
spec:
  scaleTargetRef: {name: narrator}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.procuregraph.svc:8222
        account: $G
        stream: PROCUREGRAPH
        consumer: narrator
        lagThreshold: "64"
