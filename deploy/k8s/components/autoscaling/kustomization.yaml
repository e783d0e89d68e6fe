apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scaled-objects.yaml
  - network-policy.yaml
patches:
  # Or else each apply would undo what the autoscaler has decided.
  - target: {kind: Deployment, name: mandate|evidence|policy|saga|verifier|narrator}
    patch: |
      - {op: remove, path: /spec/replicas}
