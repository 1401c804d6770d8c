apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: kafka-production
  annotations:
    services.kube-dc.com/console: disabled
spec:
  classRef: {name: kafka}
  revision: "2"
  description: Three brokers and three controllers. Any one may fail.
  engineVersion: 4.3.1
  # Only the tags count. Strimzi has an image of its own for each release.
  allowedImages: ["kafka:4.2.0", "kafka:4.2.1", "kafka:4.3.0", "kafka:4.3.1"]
  capacity:
    cpu: "1"
    memory: 2Gi
    storage: 20Gi
    maxStorage: 1Ti
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 2Gi, maxMemory: 32Gi}
    storageRole: database
    allocationProtocol: v1
  topology: {minInstances: 3, defaultInstances: 3, maxInstances: 9, ha: true, synchronousStandbys: 1}
  operations:
    allowed: [Custom, Scale, Resize, ExpandStorage, UpdateParameters, RotateCredentials, MinorUpgrade, MajorUpgrade]
    autoApprove: [ExpandStorage, RotateCredentials]
    declarativeChanges: true
  maintenance: {day: Sun, startHour: 3, durationMinutes: 120}
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, Delete]
  maxInstancesPerProject: 5
  meters: [broker-hours, controller-hours, cpu-hours, memory-gib-hours, storage-gib-hours]
  support:
    tier: Standard
    responsibilityText: |-
      The provider runs the brokers, which keep three copies of each record. There are no backups.
      You look after your topics, your clients, and who holds the credentials.
