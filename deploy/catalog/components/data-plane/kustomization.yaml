# The machine on which the controller runs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - local.yaml
