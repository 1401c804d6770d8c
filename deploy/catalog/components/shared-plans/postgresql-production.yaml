apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: postgresql-production
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: postgresql}
  revision: "4"
  description: Replicas that take over if the primary is lost.
  engineVersion: "17.10"
  allowedImages:
    - postgresql:17.9
    - postgresql:17.10
    - postgresql:18.6
  capacity:
    cpu: "1"
    memory: 2Gi
    storage: 20Gi
    maxStorage: 500Gi
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 1Gi, maxMemory: 32Gi}
    storageRole: database
    storageAllocationMode: UnrestrictedLocal
    allocationProtocol: v1
  topology: {minInstances: 2, defaultInstances: 3, maxInstances: 5, ha: true}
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
