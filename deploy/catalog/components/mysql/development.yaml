apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: mysql-development
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: mysql}
  revision: "2"
  description: One member, for building and testing.
  engineVersion: "8.4"
  capacity:
    cpu: 500m
    memory: 1Gi
    storage: 10Gi
    maxStorage: 50Gi
    computeBounds: {minCPU: 250m, maxCPU: "2", minMemory: 512Mi, maxMemory: 4Gi}
    storageRole: database
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minInstances: 1, defaultInstances: 1, maxInstances: 1}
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
