# MySQL Operator 9.1.0-2.2.2.
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: mysql-operator
  namespace: flux-system
spec:
  interval: 24h
  url: https://mysql.github.io/mysql-operator/
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: mysql-operator
  namespace: flux-system
spec:
  interval: 1h
  releaseName: mysql-operator
  targetNamespace: mysql-operator
  install: {createNamespace: true}
  chart:
    spec:
      chart: mysql-operator
      version: 2.2.2
      sourceRef: {kind: HelmRepository, name: mysql-operator}
