# The cluster in which the controller runs. It takes the place of data-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - plane.yaml
