# Apply this once, or put it among the cluster's other Flux objects.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: chandlery-operators
  namespace: flux-system
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: chandlery-catalog
  # Every file there: one for each family that has an operator.
  path: ./clusters/production/operators
  # Removing an operator's CRDs would remove its engines.
  prune: false
---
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
  path: ./clusters/production
  # Taking a plan out of Git must never take it from the services that use it.
  prune: false
---
# A separate Kustomization, so that a cluster without the Prometheus Operator still gets the rest.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: chandlery-monitoring
  namespace: flux-system
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: chandlery-catalog
  path: ./clusters/production/monitoring
  prune: false
