# Generated from contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedserviceplans.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ManagedServicePlan
    plural: managedserviceplans
    singular: managedserviceplan
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Class
      type: string
      jsonPath: .spec.classRef.name
    - name: Version
      type: string
      jsonPath: .spec.engineVersion
    - name: Members
      type: integer
      jsonPath: .spec.topology.defaultInstances
    - name: Revision
      type: string
      jsonPath: .spec.revision
    - name: Disabled
      type: boolean
      jsonPath: .spec.disabled
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources: {}
    schema:
      openAPIV3Schema:
        description: 'What a provider offers: the sizes, limits and operations of services of one class.'
        properties:
          metadata:
            type: object
          spec:
            properties:
              classRef:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The ManagedServiceClass that this plan sizes.
              revision:
                description: Change it whenever anything else changes. A service keeps the revision it
                  began with.
                maxLength: 63
                minLength: 1
                type: string
              description:
                description: One line for the plan's card.
                maxLength: 300
                type: string
              disabled:
                default: false
                description: Takes no new services. Existing ones, and their operations, go on.
                type: boolean
              engineVersion:
                description: 'The version that new services run: a line ("17") or a release ("17.10").'
                maxLength: 32
                minLength: 1
                type: string
              capacity:
                properties:
                  cpu:
                    description: Default CPU per member.
                    x-kubernetes-int-or-string: true
                  memory:
                    description: Default memory per member.
                    x-kubernetes-int-or-string: true
                  storage:
                    description: Default storage per member.
                    x-kubernetes-int-or-string: true
                  maxStorage:
                    x-kubernetes-int-or-string: true
                    description: 'The most storage per member. Absent: the default is also the ceiling.'
                  computeBounds:
                    properties:
                      minCPU:
                        description: The least CPU per member.
                        x-kubernetes-int-or-string: true
                      maxCPU:
                        description: The most CPU per member.
                        x-kubernetes-int-or-string: true
                      minMemory:
                        description: The least memory per member.
                        x-kubernetes-int-or-string: true
                      maxMemory:
                        description: The most memory per member.
                        x-kubernetes-int-or-string: true
                    required:
                    - minCPU
                    - maxCPU
                    - minMemory
                    - maxMemory
                    type: object
                    description: 'What a tenant may choose. Absent: only the defaults are valid.'
                required:
                - cpu
                - memory
                - storage
                type: object
                description: Each member's size.
              topology:
                properties:
                  minInstances:
                    default: 1
                    description: The fewest members.
                    maximum: 9
                    minimum: 1
                    type: integer
                  maxInstances:
                    default: 1
                    description: The most members.
                    maximum: 9
                    minimum: 1
                    type: integer
                  defaultInstances:
                    default: 1
                    description: Members when the service names no number.
                    maximum: 9
                    minimum: 1
                    type: integer
                  ha:
                    default: false
                    description: Whether a replica takes over by itself when the primary is lost.
                    type: boolean
                  synchronousStandbys:
                    default: 0
                    description: How many replicas must hold a commit before it is acknowledged.
                    maximum: 8
                    minimum: 0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: defaultInstances must lie between minInstances and maxInstances
                  rule: self.minInstances <= self.defaultInstances && self.defaultInstances <= self.maxInstances
                - message: minInstances must leave room for a primary and every synchronous standby
                  rule: self.synchronousStandbys < self.minInstances
                description: How many members, and how they replicate.
              operations:
                properties:
                  allowed:
                    description: The operation types that tenants may request.
                    items:
                      enum:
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
                      - Custom
                      type: string
                    type: array
                  autoApprove:
                    description: Those of them that need no provider's approval.
                    items:
                      enum:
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
                      - Custom
                      type: string
                    type: array
                  approvalTimeoutHours:
                    default: 168
                    description: How long a request waits for a decision before it is rejected.
                    maximum: 8760
                    minimum: 1
                    type: integer
                type: object
                description: What tenants may ask for, and what needs approval.
              maintenance:
                properties:
                  day:
                    description: The day on which the window opens, in UTC.
                    enum:
                    - Mon
                    - Tue
                    - Wed
                    - Thu
                    - Fri
                    - Sat
                    - Sun
                    - Any
                    type: string
                  startHour:
                    description: The hour at which it opens, in UTC.
                    maximum: 23
                    minimum: 0
                    type: integer
                  durationMinutes:
                    description: How long it stays open.
                    maximum: 1440
                    minimum: 1
                    type: integer
                required:
                - day
                - startHour
                - durationMinutes
                type: object
                description: When operations that ask for `NextPlanWindow` run.
              backup:
                properties:
                  enabled:
                    default: false
                    description: Whether services of this plan can be backed up.
                    type: boolean
                  schedule:
                    maxLength: 120
                    type: string
                    description: 'Five-field cron, in UTC. Absent: backups are taken on request only.'
                  retentionDays:
                    default: 7
                    description: How long each backup is kept.
                    maximum: 3650
                    minimum: 1
                    type: integer
                type: object
                description: Backups and how long they are kept.
              allowedPlacementModes:
                description: The placement modes that a service may name.
                items:
                  enum:
                  - TenantCluster
                  - ProviderShared
                  type: string
                minItems: 1
                type: array
              allowedConnectivityClasses:
                description: The connectivity classes that a service may name.
                items:
                  type: string
                minItems: 1
                type: array
              allowedDeletionPolicies:
                description: The deletion policies that a service may name.
                items:
                  enum:
                  - Retain
                  - SnapshotAndDelete
                  - Delete
                  type: string
                minItems: 1
                type: array
              maxInstancesPerProject:
                default: 0
                description: Services (not members) of this plan in one project. 0 means unlimited.
                minimum: 0
                type: integer
            required:
            - classRef
            - revision
            - engineVersion
            - capacity
            - allowedPlacementModes
            - allowedConnectivityClasses
            - allowedDeletionPolicies
            type: object
            description: The offer.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
