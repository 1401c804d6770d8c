apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: strimzi
  namespace: flux-system
spec:
  type: oci
  interval: 24h
  url: oci://quay.io/strimzi-helm
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: strimzi
  namespace: flux-system
spec:
  interval: 1h
  releaseName: strimzi
  targetNamespace: strimzi-system
  install: {createNamespace: true}
  upgrade: {crds: CreateReplace}
  chart:
    spec:
      chart: strimzi-kafka-operator
      version: 1.2.0
      sourceRef: {kind: HelmRepository, name: strimzi}
  values:
    watchAnyNamespace: true
    # Strimzi's policies would open each broker's metrics, with topic names, to every project.
    generateNetworkPolicy: false
