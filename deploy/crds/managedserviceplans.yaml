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
                description: The ManagedServiceClass that this plan sizes.
              revision:
                description: Change it whenever anything else changes. A service keeps the revision it
                  began with.
                maxLength: 63
                minLength: 1
                pattern: ^[A-Za-z0-9._+-]+$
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
                pattern: ^[0-9]+(\.[0-9]+)*$
                type: string
              allowedImages:
                description: The images to which services may be upgraded. Each tag names a release; a
                  new service takes the newest of its line, or another of them that it asks for.
                items:
                  type: string
                type: array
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
                    description: 'The default storage class, as the data plane maps this role. With neither:
                      `database`.'
                  allowedStorageClasses:
                    description: Further classes that a tenant may choose.
                    items:
                      type: string
                    type: array
                  storageAllocationMode:
                    default: Volume
                    description: '`Volume` grows storage only where the plane can resize volumes; `UnrestrictedLocal`
                      just books the larger size.'
                    enum:
                    - Volume
                    - UnrestrictedLocal
                    type: string
                  allocationProtocol:
                    type: string
                    description: '`Resize` and `RestoreInPlace` are refused without it.'
                    enum:
                    - v1
                required:
                - cpu
                - memory
                - storage
                type: object
                description: Each member's size.
              topology:
                properties:
                  minInstances:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The fewest members. Absent: 1.'
                  defaultInstances:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'Members when the service names no number. Absent: the fewest.'
                  maxInstances:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: 'The most members. Absent: the default.'
                  minShards:
                    maximum: 64
                    minimum: 1
                    type: integer
                    description: The fewest shards. A plan counts in instances or in shards, as its family
                      does.
                  defaultShards:
                    maximum: 64
                    minimum: 1
                    type: integer
                    description: Shards when the service names no number.
                  maxShards:
                    maximum: 64
                    minimum: 1
                    type: integer
                    description: The most shards.
                  minReplicasPerShard:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: The fewest copies of each shard.
                  defaultReplicasPerShard:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: Copies when the service names no number.
                  maxReplicasPerShard:
                    maximum: 9
                    minimum: 1
                    type: integer
                    description: The most copies of each shard.
                  maxQueryNodes:
                    default: 0
                    description: The most read-only copies that a tenant may add to each shard. No meter
                      counts them.
                    maximum: 9
                    minimum: 0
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
                  durability:
                    default: required
                    description: With no synchronous replica left, `required` makes writes wait and `preferred`
                      goes on.
                    enum:
                    - required
                    - preferred
                    type: string
                type: object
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
                  declarativeChanges:
                    default: false
                    description: Whether a service's `engineVersion` may be edited, which requests the
                      upgrade.
                    type: boolean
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
                    description: 'The default schedule: five-field cron, in UTC. Absent: on request only.'
                  retentionDays:
                    default: 7
                    description: How long each backup is kept, by default.
                    maximum: 3650
                    minimum: 1
                    type: integer
                  minRetentionDays:
                    default: 1
                    description: The shortest retention that a tenant may choose.
                    maximum: 3650
                    minimum: 1
                    type: integer
                  maxRetentionDays:
                    default: 365
                    description: The longest retention that a tenant may choose.
                    maximum: 3650
                    minimum: 1
                    type: integer
                  minScheduleIntervalMinutes:
                    default: 60
                    description: The least time that a schedule must leave between two backups.
                    minimum: 1
                    type: integer
                  drillSchedule:
                    maxLength: 120
                    type: string
                    description: 'When the newest backup is restored as a trial: cron, in UTC. Absent:
                      on request only.'
                  pitr:
                    default: false
                    description: Advertises point-in-time recovery, where the data plane has it.
                    type: boolean
                  objectStoreSource:
                    enum:
                    - Plane
                    - ProjectBucketClaim
                    type: string
                    default: Plane
                    description: Where backups go. `ProjectBucketClaim` needs a plane with `projectObjectStore`.
                  objectBucketClaimName:
                    type: string
                    description: The claim in each project. `ProjectBucketClaim` needs it.
                  objectStoreEndpoint:
                    type: string
                    description: That bucket's HTTPS endpoint. `ProjectBucketClaim` needs it.
                  allowedCustomEndpoints:
                    description: Stores that a tenant may name in `parameters.backup.store`.
                    items:
                      type: string
                    type: array
                type: object
                description: Backups, and what tenants may change about them.
              exposure:
                properties:
                  allowPublicLoadBalancer:
                    default: false
                    description: 'Whether a tenant may ask for `parameters.expose.type: loadbalancer`.'
                    type: boolean
                  gateway:
                    properties:
                      listener:
                        description: The Gateway's listener.
                        minLength: 1
                        type: string
                      port:
                        description: Its port.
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
                    description: Whether logins that a tenant made may have their passwords rotated.
                    type: boolean
                  allowBreakGlass:
                    default: false
                    description: Whether a tenant may ask for superuser access.
                    type: boolean
                type: object
                description: Logins beyond the family's own.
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
                description: The least isolation that the data plane must give.
              requiredCapabilities:
                description: What else the data plane must be able to do.
                items:
                  type: string
                type: array
              maxInstancesPerProject:
                default: 0
                description: Services (not members) of this plan in one project, retained engines too.
                  0 is unlimited.
                minimum: 0
                type: integer
              support:
                properties:
                  tier:
                    description: The level of support, in a word or two.
                    maxLength: 63
                    type: string
                  responsibilityText:
                    description: Who is responsible for what.
                    maxLength: 2000
                    type: string
                type: object
                description: Shown to tenants on the plan's page.
              meters:
                description: What is measured, for the usage report.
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
                description: Prices for those meters. With it, tenants see monthly estimates and costs.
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
          status:
            properties:
              conditions:
                description: The latest judgement of each aspect.
                items:
                  properties:
                    type:
                      description: The aspect that this condition reports on.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: A stable code for programs.
                      type: string
                    message:
                      description: The same in words.
                      type: string
                    observedGeneration:
                      default: 0
                      description: The `metadata.generation` that was judged.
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
                description: Placed services that use it. While there are any, it cannot be deleted.
                type: integer
              retainedEngines:
                additionalProperties:
                  type: integer
                description: Engines kept by `Retain`, by project. They count against quotas.
                type: object
            type: object
            description: Written by the controller. `Ready` says whether the plan can be used.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
