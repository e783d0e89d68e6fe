apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: procuregraph-sandbox
resources:
  - ../../base
  - postgres.yaml
  - jaeger.yaml
  - market-volume.yaml
  - network-policies.yaml
patches:
  - path: market.yaml
replicas:
  - {name: gateway, count: 1}
  - {name: mandate, count: 1}
  - {name: evidence, count: 1}
  - {name: policy, count: 1}
  - {name: saga, count: 1}
  - {name: verifier, count: 1}
  - {name: narrator, count: 1}
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger:4318
      # Jaeger takes only traces.
      - OTEL_METRICS_EXPORTER=none
images:
  - {name: procuregraph, newName: procuregraph, newTag: 0.1.0}
  - {name: procuregraph-market, newName: procuregraph-market, newTag: 0.1.0}
