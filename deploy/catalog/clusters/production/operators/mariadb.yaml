# mariadb-operator 26.6.0. Its CRDs are a chart of their own.
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: mariadb-operator
  namespace: flux-system
spec:
  interval: 24h
  type: oci
  url: oci://ghcr.io/mariadb-operator/charts
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: mariadb-operator-crds
  namespace: flux-system
spec:
  interval: 1h
  releaseName: mariadb-operator-crds
  targetNamespace: mariadb-operator
  install: {createNamespace: true}
  chart:
    spec:
      chart: mariadb-operator-crds
      version: 26.6.0
      sourceRef: {kind: HelmRepository, name: mariadb-operator}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: mariadb-operator
  namespace: flux-system
spec:
  interval: 1h
  releaseName: mariadb-operator
  targetNamespace: mariadb-operator
  install: {createNamespace: true}
  dependsOn: [{name: mariadb-operator-crds}]
  chart:
    spec:
      chart: mariadb-operator
      version: 26.6.0
      sourceRef: {kind: HelmRepository, name: mariadb-operator}
