apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: altinity
  namespace: flux-system
spec:
  interval: 24h
  url: https://helm.altinity.com
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: clickhouse-operator
  namespace: flux-system
spec:
  interval: 1h
  releaseName: clickhouse-operator
  targetNamespace: clickhouse-system
  install: {createNamespace: true, crds: CreateReplace}
  upgrade: {crds: CreateReplace}
  chart:
    spec:
      chart: altinity-clickhouse-operator
      version: 0.25.6
      sourceRef: {kind: HelmRepository, name: altinity}
  # The operator has all rights on every server, and the chart's own password is public.
  # Make this Secret in flux-system first.
  valuesFrom:
    - {kind: Secret, name: clickhouse-operator, valuesKey: password, targetPath: secret.password}
  values:
    crdHook: {enabled: false}
    configs:
      files:
        config.yaml:
          # Otherwise it watches its own namespace alone.
          watch: {namespaces: ["^chandlery-engines-.*"]}
