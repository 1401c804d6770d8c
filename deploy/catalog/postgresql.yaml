apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: postgresql
spec:
  family: postgresql
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: postgresql-development
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: postgresql}
  revision: "1"
  description: One member, for building and testing.
  engineVersion: "17.10"
  capacity:
    cpu: 500m
    memory: 1Gi
    storage: 10Gi
    maxStorage: 50Gi
    computeBounds: {minCPU: 250m, maxCPU: "2", minMemory: 512Mi, maxMemory: 4Gi}
  topology: {minInstances: 1, defaultInstances: 1, maxInstances: 1}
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
      - Scale
      - Resize
      - ExpandStorage
      - Switchover
      - Failover
      - RotateCredentials
      - MinorUpgrade
      - UpdateParameters
      - Hibernate
      - Resume
  maintenance: {day: Sun, startHour: 3, durationMinutes: 120}
  backup: {enabled: true, schedule: 0 2 * * *, retentionDays: 7}
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  maxInstancesPerProject: 5
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: postgresql-production
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: postgresql}
  revision: "1"
  description: Replicas that take over if the primary is lost.
  engineVersion: "17.10"
  capacity:
    cpu: "1"
    memory: 2Gi
    storage: 20Gi
    maxStorage: 500Gi
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 1Gi, maxMemory: 32Gi}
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
  backup: {enabled: true, schedule: 0 2 * * *, retentionDays: 14}
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  maxInstancesPerProject: 5
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: postgresql-platform-ha
  annotations:
    services.kube-dc.com/console: enabled
spec:
  classRef: {name: postgresql}
  revision: "1"
  description: Every commit is on two members before it counts.
  engineVersion: "17.10"
  capacity:
    cpu: "2"
    memory: 4Gi
    storage: 20Gi
    maxStorage: 500Gi
    computeBounds: {minCPU: 500m, maxCPU: "8", minMemory: 1Gi, maxMemory: 32Gi}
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
  backup: {enabled: true, schedule: 0 2 * * *, retentionDays: 14}
  allowedPlacementModes: [ProviderShared]
  allowedConnectivityClasses: [tenant-native]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  maxInstancesPerProject: 5
