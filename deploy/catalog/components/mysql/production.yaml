apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: mysql-production
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: mysql}
  revision: "1"
  description: Three members in Group Replication.
  engineVersion: "8.4"
  capacity:
    cpu: "1"
    memory: 2Gi
    storage: 20Gi
    maxStorage: 500Gi
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 1Gi, maxMemory: 32Gi}
    storageRole: database
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minInstances: 3, defaultInstances: 3, maxInstances: 3, ha: true}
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
  maxInstancesPerProject: 5
  meters: [instance-hours, cpu-hours, memory-gib-hours, storage-gib-hours, backup-bytes]
  support:
    tier: Standard
    responsibilityText: |-
      The provider runs the engine, its failover and its backups, and approves changes of shape.
      You look after your data, your queries, and who holds the credentials.
