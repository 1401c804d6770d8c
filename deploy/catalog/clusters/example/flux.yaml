# Apply this once, or put it among the cluster's other Flux objects.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: chandlery-catalog
  namespace: flux-system
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: chandlery-catalog
  path: ./clusters/example
  # Taking a plan out of Git must never take it from the services that use it.
  prune: false
