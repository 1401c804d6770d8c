apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: valkey-production
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: valkey-ha}
  revision: "1"
  description: Two replicas, and Sentinel to promote one.
  engineVersion: "9.1"
  capacity:
    cpu: 500m
    memory: 1Gi
    storage: 4Gi
    maxStorage: 200Gi
    computeBounds: {minCPU: 250m, maxCPU: "4", minMemory: 512Mi, maxMemory: 32Gi}
    storageRole: database
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minInstances: 3, defaultInstances: 3, maxInstances: 3, ha: true}
  operations:
    allowed: [Backup, RestoreToNew, RotateCredentials, UpdateParameters, Resize, ExpandStorage]
    autoApprove: [Backup, RestoreToNew, RotateCredentials, ExpandStorage]
  maintenance: {day: Sun, startHour: 3, durationMinutes: 120}
  backup:
    enabled: true
    schedule: 0 2 * * *
    retentionDays: 14
    maxRetentionDays: 35
    drillSchedule: 0 5 * * *
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  maxInstancesPerProject: 5
  meters: [instance-hours, cpu-hours, memory-gib-hours, storage-gib-hours, backup-bytes]
  support:
    tier: Standard
    responsibilityText: |-
      The provider runs the engine, its failover and its backups, and approves changes of shape.
      You look after your data, your queries, and who holds the credentials.
