apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: clickhouse-development
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: clickhouse}
  revision: "2"
  description: One member, for building and testing.
  engineVersion: "25.8"
  capacity:
    cpu: 500m
    memory: 2Gi
    storage: 10Gi
    maxStorage: 100Gi
    computeBounds: {minCPU: 500m, maxCPU: "4", minMemory: 1Gi, maxMemory: 16Gi}
    storageRole: database
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minShards: 1, maxShards: 1, minReplicasPerShard: 1, maxReplicasPerShard: 1}
  operations:
    allowed: [Backup, RestoreToNew, RotateCredentials, UpdateParameters, ExpandStorage]
    autoApprove: [Backup, RestoreToNew, RotateCredentials, UpdateParameters, ExpandStorage]
  maintenance: {day: Sun, startHour: 3, durationMinutes: 120}
  backup:
    enabled: true
    schedule: 0 2 * * *
    retentionDays: 7
    maxRetentionDays: 35
    drillSchedule: 0 5 * * 0
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  maxInstancesPerProject: 5
  meters: [instance-hours, cpu-hours, memory-gib-hours, storage-gib-hours, backup-bytes]
  support:
    tier: Best effort
    responsibilityText: |-
      The provider runs the engine and its backups. There is no replica to take over.
      You look after your data, your queries, and who holds the credentials.
