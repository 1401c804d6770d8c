apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: forgejo-production
  annotations:
    services.kube-dc.com/console: disabled
spec:
  classRef: {name: forgejo}
  revision: "1"
  description: One larger instance, with a restore drill every day.
  engineVersion: 13.0.4
  allowedImages:
    - codeberg.org/forgejo/forgejo:13.0.3-rootless
    - codeberg.org/forgejo/forgejo:13.0.4-rootless
  capacity:
    cpu: "1"
    memory: 2Gi
    storage: 20Gi
    maxStorage: 500Gi
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 1Gi, maxMemory: 16Gi}
    storageRole: database
    allocationProtocol: v1
  topology: {minInstances: 1, defaultInstances: 1, maxInstances: 1}
  operations:
    allowed: [Backup, RestoreToNew, RotateCredentials, UpdateParameters, Resize, ExpandStorage, MinorUpgrade]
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
      The provider runs Forgejo and its backups. There is no replica to take over.
      You look after your repositories, your accounts, and who holds the credentials.
