# The Secrets and the ConfigMap `trust` come from `procuregraph secrets kubernetes`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - services
  - migrate.yaml
  - nats.yaml
  - network-policies.yaml
configMapGenerator:
  - name: nats
    files: [nats.conf]
  - name: settings
    literals:
      - PROCUREGRAPH_GATEWAY_HOST=0.0.0.0
      - PROCUREGRAPH_GATEWAY_PORT=8400
      - PROCUREGRAPH_HEALTH_HOST=0.0.0.0
      - PROCUREGRAPH_HEALTH_PORT=8401
      - PROCUREGRAPH_DRAIN_SECONDS=20
      - PROCUREGRAPH_NATS_REPLICAS=3
      - PROCUREGRAPH_NATS_CA_FILE=/etc/procuregraph/nats-ca.pem
      - PGSSLMODE=verify-full
      - PGSSLROOTCERT=/etc/procuregraph/database-ca.pem
