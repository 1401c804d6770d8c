# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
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
    - name: Revision
      type: string
      jsonPath: .spec.revision
    - name: Services
      type: integer
      jsonPath: .status.services
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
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
                description: The ManagedServiceClass whose engine this plan offers.
              revision:
                description: A label for this version of the spec. Change it whenever any other field
                  changes. A service stays pinned to its revision until a provider moves it.
                maxLength: 63
                minLength: 1
                pattern: ^[A-Za-z0-9._+-]+$
                type: string
              description:
                description: A one-line description for the plan's card.
                maxLength: 300
                type: string
              disabled:
                default: false
                description: If true, the plan takes no new services. Existing services and their operations
                  continue.
                type: boolean
              engineVersion:
                description: 'The version that new services run: a series (`17`) or a release (`17.10`).'
                maxLength: 32
                pattern: ^[0-9]+(\.[0-9]+)*$
                type: string
              allowedImages:
                description: The images to which services may be upgraded. Each tag names a release. A
                  new service gets the newest release in its series, unless it asks for another of them.
                items:
                  type: string
                type: array
              capacity:
                properties:
                  cpu:
                    description: The default CPU per member, such as `500m` or `2`.
                    x-kubernetes-int-or-string: true
                  memory:
                    description: The default memory per member, such as `2Gi`.
                    x-kubernetes-int-or-string: true
                  storage:
                    description: The default storage per member, such as `20Gi`.
                    x-kubernetes-int-or-string: true
                  maxStorage:
                    x-kubernetes-int-or-string: true
                    description: 'The maximum storage per member. Default: the value of `storage`.'
                  computeBounds:
                    properties:
                      minCPU:
                        description: The minimum CPU per member, such as `500m`.
                        x-kubernetes-int-or-string: true
                      maxCPU:
                        description: The maximum CPU per member, such as `4`.
                        x-kubernetes-int-or-string: true
                      minMemory:
                        description: The minimum memory per member, such as `1Gi`.
                        x-kubernetes-int-or-string: true
                      maxMemory:
                        description: The maximum memory per member, such as `16Gi`.
                        x-kubernetes-int-or-string: true
                    required:
                    - minCPU
                    - maxCPU
                    - minMemory
                    - maxMemory
                    type: object
                    description: The range of CPU and memory that a tenant may choose. If absent, both
                      are fixed at the defaults.
                  storageClass:
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: The default storage class, by name. Give this or `storageRole`.
                  storageRole:
                    enum:
                    - database
                    - database-ha
                    type: string
                    description: The role that the data plane maps to the default storage class. If neither
                      this nor `storageClass` is set, the role is `database`.
                  allowedStorageClasses:
                    description: Other storage classes that a tenant may choose.
                    items:
                      type: string
                    type: array
                  storageAllocationMode:
                    default: Volume
                    description: How storage is expanded. `Volume` needs a plane that can resize volumes.
                      `UnrestrictedLocal` only reserves the larger size.
                    enum:
                    - Volume
                    - UnrestrictedLocal
                    type: string
                  allocationProtocol:
                    type: string
                    description: Must be `v1` for the plan to allow `Resize` and `RestoreInPlace`.
                    enum:
                    - v1
                required:
                - cpu
                - memory
                - storage
                type: object
                description: The CPU, memory and storage of each member.
              topology:
                properties:
                  minInstances:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The minimum number of members. Default: 1.'
                  defaultInstances:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The number of members if the service specifies none. Default: `minInstances`.'
                  maxInstances:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The maximum number of members. Default: `defaultInstances`.'
                  minShards:
                    maximum: 64
                    minimum: 1
                    type: integer
                    description: 'The minimum number of shards. Default: 1. A plan uses either instances
                      or shards, as its family does.'
                  defaultShards:
                    maximum: 64
                    minimum: 1
                    type: integer
                    description: 'The number of shards if the service specifies none. Default: `minShards`.'
                  maxShards:
                    maximum: 64
                    minimum: 1
                    type: integer
                    description: 'The maximum number of shards. Default: `defaultShards`.'
                  minReplicasPerShard:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The minimum number of copies of each shard. Default: 1.'
                  defaultReplicasPerShard:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The copies of each shard if the service specifies none. Default: `minReplicasPerShard`.'
                  maxReplicasPerShard:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The maximum number of copies of each shard. Default: `defaultReplicasPerShard`.'
                  maxQueryNodes:
                    default: 0
                    description: The maximum number of read-only copies that a tenant may add to each
                      shard. They are not metered.
                    maximum: 9
                    minimum: 0
                    type: integer
                  ha:
                    default: false
                    description: Whether a replica takes over automatically when the primary is lost.
                    type: boolean
                  synchronousStandbys:
                    default: 0
                    description: How many replicas must hold a commit before it is acknowledged.
                    maximum: 8
                    minimum: 0
                    type: integer
                  durability:
                    default: required
                    description: 'What happens when no synchronous replica is left: `required` blocks
                      writes, and `preferred` accepts them.'
                    enum:
                    - required
                    - preferred
                    type: string
                type: object
                description: The number of members, and how they replicate.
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
                    description: The types in `allowed` that run without a provider's approval.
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
                    description: How many hours a request waits for a decision before it is rejected.
                    maximum: 8760
                    minimum: 1
                    type: integer
                  declarativeChanges:
                    default: false
                    description: Whether a service's `engineVersion` may be edited, which requests the
                      upgrade.
                    type: boolean
                type: object
                description: The operations that tenants may request, and which of them need approval.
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
                    description: The hour at which the window opens, in UTC.
                    maximum: 23
                    minimum: 0
                    type: integer
                  durationMinutes:
                    description: How many minutes the window stays open.
                    maximum: 1440
                    minimum: 1
                    type: integer
                required:
                - day
                - startHour
                - durationMinutes
                type: object
                description: The default maintenance window, in which operations with `NextPlanWindow`
                  run.
              backup:
                properties:
                  enabled:
                    default: false
                    description: Whether services of this plan can be backed up.
                    type: boolean
                  schedule:
                    maxLength: 120
                    type: string
                    description: The default backup schedule, as five-field cron in UTC. If absent, backups
                      are taken on request only.
                  retentionDays:
                    default: 7
                    description: How many days a backup is retained, unless the service chooses otherwise.
                    maximum: 3650
                    minimum: 1
                    type: integer
                  minRetentionDays:
                    default: 1
                    description: The shortest retention that a tenant may choose, in days.
                    maximum: 3650
                    minimum: 1
                    type: integer
                  maxRetentionDays:
                    default: 365
                    description: The longest retention that a tenant may choose, in days.
                    maximum: 3650
                    minimum: 1
                    type: integer
                  minScheduleIntervalMinutes:
                    default: 60
                    description: The minimum number of minutes that a schedule must leave between two
                      backups.
                    minimum: 1
                    type: integer
                  drillSchedule:
                    maxLength: 120
                    type: string
                    description: The schedule of restore drills, which test the newest backup, as five-field
                      cron in UTC. If absent, drills run on request only.
                  pitr:
                    default: false
                    description: Whether to advertise point-in-time recovery, where the data plane supports
                      it.
                    type: boolean
                  objectStoreSource:
                    enum:
                    - Plane
                    - ProjectBucketClaim
                    type: string
                    default: Plane
                    description: Where backups are stored. `ProjectBucketClaim` needs a plane with `projectObjectStore`.
                  objectBucketClaimName:
                    type: string
                    description: The name of the bucket claim in each project. Required with `ProjectBucketClaim`.
                  objectStoreEndpoint:
                    type: string
                    description: The HTTPS endpoint of the claimed bucket. Required with `ProjectBucketClaim`.
                  allowedCustomEndpoints:
                    description: The object store endpoints that a tenant may name in `parameters.backup.store`.
                    items:
                      type: string
                    type: array
                type: object
                description: The backup defaults, and the limits within which tenants may change them.
              exposure:
                properties:
                  allowPublicLoadBalancer:
                    default: false
                    description: 'Whether a tenant may ask for `parameters.expose.type: loadbalancer`.'
                    type: boolean
                  gateway:
                    properties:
                      listener:
                        description: The name of the Gateway's listener.
                        minLength: 1
                        type: string
                      port:
                        description: The listener's port.
                        maximum: 65535
                        minimum: 1
                        type: integer
                      dnsSuffix:
                        description: The domain under which services get their host names.
                        minLength: 1
                        type: string
                    required:
                    - listener
                    - port
                    - dnsSuffix
                    type: object
                    description: 'When present, a tenant may ask for `parameters.expose.type: gateway`.'
                type: object
                description: How services may be reached from outside.
              credentials:
                properties:
                  allowExistingUsers:
                    default: false
                    description: Whether logins that a tenant created may have their passwords rotated.
                    type: boolean
                  allowBreakGlass:
                    default: false
                    description: Whether a tenant may ask for superuser access.
                    type: boolean
                type: object
                description: What tenants may do with logins other than the family's built-in ones.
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
              minIsolation:
                enum:
                - NamespaceSharedNodes
                - TenantCluster
                type: string
                default: NamespaceSharedNodes
                description: The weakest tenant isolation that the data plane may have.
              requiredCapabilities:
                description: Additional capabilities that the data plane must have.
                items:
                  type: string
                type: array
              maxInstancesPerProject:
                default: 0
                description: The maximum number of services (not members) of this plan in one project,
                  including retained engines. 0 is unlimited.
                minimum: 0
                type: integer
              support:
                properties:
                  tier:
                    description: The level of support, in a word or two.
                    maxLength: 63
                    type: string
                  responsibilityText:
                    description: Text that says what the provider and the tenant are each responsible
                      for.
                    maxLength: 2000
                    type: string
                type: object
                description: The support terms, shown to tenants on the plan's page.
              meters:
                description: The usage meters that are recorded for the usage report.
                items:
                  enum:
                  - instance-hours
                  - cpu-hours
                  - memory-gib-hours
                  - storage-gib-hours
                  - backup-bytes
                  - broker-hours
                  - controller-hours
                  type: string
                type: array
              pricing:
                properties:
                  currency:
                    description: An ISO 4217 code, such as EUR.
                    pattern: ^[A-Z]{3}$
                    type: string
                  rates:
                    additionalProperties:
                      pattern: ^[0-9]{1,9}(\.[0-9]{1,9})?$
                      type: string
                    description: The price of one unit of each meter, as a quoted decimal.
                    type: object
                required:
                - currency
                - rates
                type: object
                description: The prices for `meters`. If set, tenants see monthly estimates and costs.
            required:
            - classRef
            - revision
            - engineVersion
            - capacity
            - allowedPlacementModes
            - allowedConnectivityClasses
            - allowedDeletionPolicies
            type: object
            description: The plan's versions, sizes, limits and operations.
          status:
            properties:
              conditions:
                description: The latest observations of the object's state, one for each condition type.
                items:
                  properties:
                    type:
                      description: The condition's type, such as `Ready`.
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: A machine-readable code for the condition's status.
                      type: string
                    message:
                      description: A human-readable explanation of the condition's status.
                      type: string
                    observedGeneration:
                      default: 0
                      description: The `metadata.generation` that the condition is based on.
                      type: integer
                    lastTransitionTime:
                      format: date-time
                      type: string
                      description: When `status` last changed.
                  required:
                  - type
                  - status
                  - reason
                  type: object
                type: array
              services:
                default: 0
                description: The number of placed services that use this object. While there are any,
                  it cannot be deleted.
                type: integer
              retainedEngines:
                additionalProperties:
                  type: integer
                description: The number of retained engines of this plan, by project. They count against
                  quotas.
                type: object
            type: object
            description: The plan's state, written by the controller. The `Ready` condition says whether
              it can be used.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
