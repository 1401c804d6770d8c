apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: forgejo-development
  annotations:
    services.kube-dc.com/console: disabled
spec:
  classRef: {name: forgejo}
  revision: "1"
  description: One instance, for building and testing.
  engineVersion: 13.0.4
  allowedImages:
    - codeberg.org/forgejo/forgejo:13.0.3-rootless
    - codeberg.org/forgejo/forgejo:13.0.4-rootless
  capacity:
    cpu: 500m
    memory: 512Mi
    storage: 5Gi
    maxStorage: 50Gi
    computeBounds: {minCPU: 250m, maxCPU: "2", minMemory: 512Mi, maxMemory: 4Gi}
    storageRole: database
    allocationProtocol: v1
  topology: {minInstances: 1, defaultInstances: 1, maxInstances: 1}
  operations:
    allowed: [Backup, RestoreToNew, RotateCredentials, UpdateParameters, Resize, ExpandStorage, MinorUpgrade, Hibernate, Resume]
    autoApprove: [Backup, RestoreToNew, RotateCredentials, UpdateParameters, Resize, ExpandStorage, MinorUpgrade, Hibernate, Resume]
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
      The provider runs Forgejo and its backups. There is no replica to take over.
      You look after your repositories, your accounts, and who holds the credentials.
