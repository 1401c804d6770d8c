# List it after kubernetes-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - class.yaml
  - development.yaml
  - production.yaml
patches:
  - target: {kind: ServiceDataPlane}
    patch: |-
      - {op: add, path: /spec/families/-, value: forgejo}
