apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: postgresql-platform-ha
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: postgresql}
  revision: "4"
  description: Every commit is on two members before it counts.
  engineVersion: "17.10"
  allowedImages:
    - postgresql:17.9
    - postgresql:17.10
    - postgresql:18.6
  capacity:
    cpu: "2"
    memory: 4Gi
    storage: 20Gi
    maxStorage: 500Gi
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 1Gi, maxMemory: 32Gi}
    storageRole: database-ha
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minInstances: 3, defaultInstances: 3, maxInstances: 5, ha: true, synchronousStandbys: 1}
  operations:
    allowed:
      - Backup
      - RestoreToNew
      - RestoreInPlace
      - Scale
      - Resize
      - ExpandStorage
      - Switchover
      - Failover
      - RotateCredentials
      - MinorUpgrade
      - MajorUpgrade
      - UpdateParameters
      - Hibernate
      - Resume
    autoApprove:
      - Backup
      - RestoreToNew
      - RotateCredentials
      - ExpandStorage
  maintenance: {day: Sun, startHour: 3, durationMinutes: 120}
  backup:
    enabled: true
    schedule: 0 2 * * *
    retentionDays: 14
    maxRetentionDays: 35
    pitr: true
    drillSchedule: 0 5 * * *
  credentials: {allowExistingUsers: true}
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  maxInstancesPerProject: 5
  meters: [instance-hours, cpu-hours, memory-gib-hours, storage-gib-hours, backup-bytes]
  support:
    tier: Standard
    responsibilityText: |-
      The provider runs the engine, its failover and its backups, and approves changes of shape.
      You look after your schema, your queries, and who holds the credentials.
