apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: procuregraph
resources:
  - ../../base
  - network-policies.yaml
# With KEDA installed, this scales the actors on their consumers' lag.
# components: [../../components/autoscaling]
images:
  - {name: procuregraph, newName: procuregraph, newTag: 0.1.0}
