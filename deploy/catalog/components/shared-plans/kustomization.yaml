# The standard plans, which run on the provider's own data plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - postgresql-development.yaml
  - postgresql-production.yaml
  - postgresql-platform-ha.yaml
