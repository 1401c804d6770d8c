apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: kafka-development
  annotations:
    services.kube-dc.com/console: disabled
spec:
  classRef: {name: kafka}
  revision: "1"
  description: One broker to begin with, and one copy of each record.
  engineVersion: 4.3.1
  # Only the tags count. Strimzi has an image of its own for each release.
  allowedImages: ["kafka:4.2.0", "kafka:4.2.1", "kafka:4.3.0", "kafka:4.3.1"]
  capacity:
    cpu: 500m
    memory: 1Gi
    storage: 10Gi
    maxStorage: 50Gi
    computeBounds: {minCPU: 250m, maxCPU: "2", minMemory: 1Gi, maxMemory: 4Gi}
    storageRole: database
    allocationProtocol: v1
  topology: {minInstances: 1, defaultInstances: 1, maxInstances: 3}
  operations:
    allowed: [Custom, Scale, Resize, ExpandStorage, UpdateParameters, RotateCredentials, MinorUpgrade, MajorUpgrade]
    autoApprove: [Custom, Scale, Resize, ExpandStorage, UpdateParameters, RotateCredentials, MinorUpgrade]
    declarativeChanges: true
  maintenance: {day: Sun, startHour: 3, durationMinutes: 120}
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, Delete]
  maxInstancesPerProject: 5
  meters: [broker-hours, controller-hours, cpu-hours, memory-gib-hours, storage-gib-hours]
  support:
    tier: Best effort
    responsibilityText: |-
      The provider runs the broker. There are no backups: a lost volume loses its records.
      You look after your topics, your clients, and who holds the credentials.
