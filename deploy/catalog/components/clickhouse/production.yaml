apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: clickhouse-production
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: clickhouse}
  revision: "1"
  description: Up to four shards, each with a replica.
  engineVersion: "25.8"
  capacity:
    cpu: "2"
    memory: 8Gi
    storage: 50Gi
    maxStorage: 2Ti
    computeBounds: {minCPU: "1", maxCPU: "16", minMemory: 4Gi, maxMemory: 64Gi}
    storageRole: database
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minShards: 1, maxShards: 4, minReplicasPerShard: 2, maxReplicasPerShard: 2, ha: true}
  operations:
    allowed: [Backup, RestoreToNew, RotateCredentials, UpdateParameters]
    autoApprove: [Backup, RestoreToNew, RotateCredentials]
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
  maxInstancesPerProject: 3
  meters: [instance-hours, cpu-hours, memory-gib-hours, storage-gib-hours, backup-bytes]
  support:
    tier: Standard
    responsibilityText: |-
      The provider runs the engine, its failover and its backups, and approves changes of shape.
      You look after your data, your queries, and who holds the credentials.
