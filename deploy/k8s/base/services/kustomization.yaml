apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gateway.yaml
  - mandate.yaml
  - evidence.yaml
  - policy.yaml
  - saga.yaml
  - verifier.yaml
  - narrator.yaml
labels:
  - pairs: {app.kubernetes.io/component: service}
    includeTemplates: true
patches:
  - path: every-service.yaml
    target: {kind: Deployment}
