# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedservices.services.kube-dc.com
  labels:
    servicebinding.io/provisioned-service: 'true'
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ManagedService
    plural: managedservices
    singular: managedservice
    shortNames:
    - msvc
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Plan
      type: string
      jsonPath: .spec.planRef.name
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Members
      type: integer
      jsonPath: .status.effectiveConfiguration.instances
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Host
      type: string
      jsonPath: .status.endpoints[0].addresses[0].host
      priority: 1
    - name: Port
      type: integer
      jsonPath: .status.endpoints[0].addresses[0].port
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: A database that a tenant asks for and the controller runs.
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
                  kind:
                    enum:
                    - ClusterBrokerClass
                    - BrokerClass
                    type: string
                    description: Set only for a broker's offering. The class and the plan may then be
                      given by the broker's names for them.
                required:
                - name
                type: object
                description: The ManagedServiceClass, which selects the engine, or a broker's offering.
              planRef:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The ManagedServicePlan, which sets defaults, limits and allowed operations.
                  Only a brokered service can change its plan.
              connectivity:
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
                    description: The ConnectivityClass. The plan must allow it.
                required:
                - classRef
                type: object
                description: How the service is reached. Required, unless a broker runs it.
              placement:
                properties:
                  mode:
                    enum:
                    - TenantCluster
                    - ProviderShared
                    type: string
                    default: TenantCluster
                    description: Where the engine runs. `ProviderShared` uses the provider's data plane.
                      No data plane supports `TenantCluster`.
                  dataPlaneRef:
                    properties:
                      name:
                        description: The object's `metadata.name`.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                    description: 'The ServiceDataPlane that must run the service. Default: any that qualifies.'
                type: object
                description: 'Where the engine runs. The standard plans need `mode: ProviderShared`.'
              engineVersion:
                maxLength: 128
                type: string
                description: 'The engine''s version: a series (`17`) or a release (`17.10`). Default:
                  the plan''s. It can be edited only if the plan has `operations.declarativeChanges`,
                  or a broker''s plan has a newer version.'
              topology:
                properties:
                  instances:
                    type: integer
                    description: The number of members.
                  shards:
                    type: integer
                    description: The number of shards, in a family that has them.
                  replicasPerShard:
                    type: integer
                    description: The number of copies of each shard, in a family that has shards.
                type: object
                description: 'The initial number of members or shards. Default: the plan''s. A `Scale`
                  operation changes the members later.'
              compute:
                properties:
                  cpu:
                    x-kubernetes-int-or-string: true
                    description: CPU per member, such as `500m` or `2`.
                  memory:
                    x-kubernetes-int-or-string: true
                    description: Memory per member, such as `2Gi`.
                type: object
                description: 'Each member''s initial CPU and memory, within the plan''s bounds. Default:
                  the plan''s. A `Resize` operation changes them later.'
              storage:
                properties:
                  size:
                    x-kubernetes-int-or-string: true
                    description: Storage per member, such as `20Gi`.
                  class:
                    maxLength: 253
                    type: string
                    description: 'One of the storage classes that the plan allows. Default: the plan''s.'
                type: object
                description: 'Each member''s initial storage, up to the plan''s maximum. Default: the
                  plan''s. An `ExpandStorage` operation increases it later.'
              parameters:
                description: Engine settings, as the class's blueprint describes them. Unknown keys are
                  refused.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              maintenance:
                properties:
                  window:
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
                    description: 'The service''s maintenance window. Default: the plan''s.'
                  applyImmediately:
                    default: false
                    description: If true, an edit that restarts the engine does not wait for the maintenance
                      window. The plan's approval rules still apply.
                    type: boolean
                type: object
                description: The maintenance window, and whether edits wait for it.
              retry:
                maxLength: 253
                type: string
                description: To retry a pending change that did not succeed, set this to the `operation`
                  of its entry in `status.pendingChanges`.
              deletionPolicy:
                enum:
                - Retain
                - SnapshotAndDelete
                - Delete
                type: string
                default: Retain
                description: What deleting the service does to its engine. `Retain` leaves it running,
                  `SnapshotAndDelete` takes a final backup and removes it, and `Delete` removes it. `Delete`
                  also needs the annotation `services.kube-dc.com/confirm-delete` set to the service's
                  name.
              deletionProtection:
                default: false
                description: While true, the API server refuses to delete the service.
                type: boolean
              restoreFrom:
                properties:
                  serviceRef:
                    properties:
                      name:
                        description: The object's `metadata.name`.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                    description: The source service.
                  serviceUID:
                    description: The source service's UID.
                    type: string
                  backupID:
                    type: string
                    description: The ID of the backup to restore.
                  targetTime:
                    format: date-time
                    type: string
                    description: 'The time to recover to. Default: the end of the backup.'
                required:
                - serviceRef
                - serviceUID
                type: object
                description: The source of a restored service. Only the controller sets this, for `RestoreToNew`.
            required:
            - classRef
            - planRef
            type: object
            x-kubernetes-validations:
            - message: connectivity is required
              rule: has(self.classRef.kind) || has(self.connectivity)
            - message: planRef cannot be edited after creation
              rule: has(self.classRef.kind) || self.planRef == oldSelf.planRef
            - rule: has(self.classRef) == has(oldSelf.classRef) && (!has(self.classRef) || self.classRef
                == oldSelf.classRef)
              message: classRef cannot be edited after creation
              fieldPath: .classRef
            - rule: has(self.connectivity) == has(oldSelf.connectivity) && (!has(self.connectivity) ||
                self.connectivity == oldSelf.connectivity)
              message: connectivity cannot be edited after creation
              fieldPath: .connectivity
            - rule: has(self.placement) == has(oldSelf.placement) && (!has(self.placement) || self.placement
                == oldSelf.placement)
              message: placement cannot be edited after creation
              fieldPath: .placement
            - rule: has(self.topology) == has(oldSelf.topology) && (!has(self.topology) || self.topology
                == oldSelf.topology)
              message: topology cannot be edited after creation
              fieldPath: .topology
            - rule: has(self.compute) == has(oldSelf.compute) && (!has(self.compute) || self.compute ==
                oldSelf.compute)
              message: compute cannot be edited after creation
              fieldPath: .compute
            - rule: has(self.storage) == has(oldSelf.storage) && (!has(self.storage) || self.storage ==
                oldSelf.storage)
              message: storage cannot be edited after creation
              fieldPath: .storage
            - rule: has(self.restoreFrom) == has(oldSelf.restoreFrom) && (!has(self.restoreFrom) || self.restoreFrom
                == oldSelf.restoreFrom)
              message: restoreFrom cannot be edited after creation
              fieldPath: .restoreFrom
            description: 'The service that the tenant asks for: its engine, plan, size and parameters.'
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
              phase:
                enum:
                - Pending
                - Placing
                - Rejected
                - Provisioning
                - Ready
                - Degraded
                - Failed
                - Frozen
                - Hibernated
                - Deleting
                - Retained
                type: string
                default: Pending
                description: The service's state in one word. The `Ready` condition says why.
              phaseSince:
                format: date-time
                type: string
                description: When the service entered its current phase.
              acceptedGeneration:
                type: integer
                description: The last `metadata.generation` that the plan allowed.
              appliedGeneration:
                type: integer
                description: The last `metadata.generation` that the engine was observed to match.
              acceptedRevision:
                type: string
                description: A digest of `effectiveConfiguration`.
              appliedRevision:
                type: string
                description: The last `acceptedRevision` that the engine was observed to match.
              lastObservedAt:
                format: date-time
                type: string
                description: When the controller last observed the engine. After four minutes the status
                  is stale.
              dataPlane:
                type: string
                description: The ServiceDataPlane that runs the engine.
              instanceNamespace:
                type: string
                description: The namespace, closed to tenants, that holds the engine's own objects.
              pins:
                properties:
                  family:
                    description: The engine family.
                    type: string
                  classRevision:
                    description: The class's revision when the service was placed, or last moved to a
                      newer catalog.
                    type: string
                  adapterVersion:
                    description: The family's adapter version that the service is pinned to.
                    type: string
                  rollingLines:
                    type: boolean
                    description: 'The pinned blueprint''s `rollingLines`: whether 4.2 to 4.3 is a major
                      upgrade.'
                  plan:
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
                        description: A label for this version of the spec. Change it whenever any other
                          field changes. A service stays pinned to its revision until a provider moves
                          it.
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
                        description: If true, the plan takes no new services. Existing services and their
                          operations continue.
                        type: boolean
                      engineVersion:
                        description: 'The version that new services run: a series (`17`) or a release
                          (`17.10`).'
                        maxLength: 32
                        pattern: ^[0-9]+(\.[0-9]+)*$
                        type: string
                      allowedImages:
                        description: The images to which services may be upgraded. Each tag names a release.
                          A new service gets the newest release in its series, unless it asks for another
                          of them.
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
                            description: The range of CPU and memory that a tenant may choose. If absent,
                              both are fixed at the defaults.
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
                            description: The role that the data plane maps to the default storage class.
                              If neither this nor `storageClass` is set, the role is `database`.
                          allowedStorageClasses:
                            description: Other storage classes that a tenant may choose.
                            items:
                              type: string
                            type: array
                          storageAllocationMode:
                            default: Volume
                            description: How storage is expanded. `Volume` needs a plane that can resize
                              volumes. `UnrestrictedLocal` only reserves the larger size.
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
                            description: 'The number of members if the service specifies none. Default:
                              `minInstances`.'
                          maxInstances:
                            maximum: 9
                            minimum: 1
                            type: integer
                            description: 'The maximum number of members. Default: `defaultInstances`.'
                          minShards:
                            maximum: 64
                            minimum: 1
                            type: integer
                            description: 'The minimum number of shards. Default: 1. A plan uses either
                              instances or shards, as its family does.'
                          defaultShards:
                            maximum: 64
                            minimum: 1
                            type: integer
                            description: 'The number of shards if the service specifies none. Default:
                              `minShards`.'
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
                            description: 'The copies of each shard if the service specifies none. Default:
                              `minReplicasPerShard`.'
                          maxReplicasPerShard:
                            maximum: 9
                            minimum: 1
                            type: integer
                            description: 'The maximum number of copies of each shard. Default: `defaultReplicasPerShard`.'
                          maxQueryNodes:
                            default: 0
                            description: The maximum number of read-only copies that a tenant may add
                              to each shard. They are not metered.
                            maximum: 9
                            minimum: 0
                            type: integer
                          ha:
                            default: false
                            description: Whether a replica takes over automatically when the primary is
                              lost.
                            type: boolean
                          synchronousStandbys:
                            default: 0
                            description: How many replicas must hold a commit before it is acknowledged.
                            maximum: 8
                            minimum: 0
                            type: integer
                          durability:
                            default: required
                            description: 'What happens when no synchronous replica is left: `required`
                              blocks writes, and `preferred` accepts them.'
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
                            description: Whether a service's `engineVersion` may be edited, which requests
                              the upgrade.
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
                            description: The default backup schedule, as five-field cron in UTC. If absent,
                              backups are taken on request only.
                          retentionDays:
                            default: 7
                            description: How many days a backup is retained, unless the service chooses
                              otherwise.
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
                            description: The minimum number of minutes that a schedule must leave between
                              two backups.
                            minimum: 1
                            type: integer
                          drillSchedule:
                            maxLength: 120
                            type: string
                            description: The schedule of restore drills, which test the newest backup,
                              as five-field cron in UTC. If absent, drills run on request only.
                          pitr:
                            default: false
                            description: Whether to advertise point-in-time recovery, where the data plane
                              supports it.
                            type: boolean
                          objectStoreSource:
                            enum:
                            - Plane
                            - ProjectBucketClaim
                            type: string
                            default: Plane
                            description: Where backups are stored. `ProjectBucketClaim` needs a plane
                              with `projectObjectStore`.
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
                        description: The backup defaults, and the limits within which tenants may change
                          them.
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
                            description: 'When present, a tenant may ask for `parameters.expose.type:
                              gateway`.'
                        type: object
                        description: How services may be reached from outside.
                      credentials:
                        properties:
                          allowExistingUsers:
                            default: false
                            description: Whether logins that a tenant created may have their passwords
                              rotated.
                            type: boolean
                          allowBreakGlass:
                            default: false
                            description: Whether a tenant may ask for superuser access.
                            type: boolean
                        type: object
                        description: What tenants may do with logins other than the family's built-in
                          ones.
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
                        description: The maximum number of services (not members) of this plan in one
                          project, including retained engines. 0 is unlimited.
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
                        description: The prices for `meters`. If set, tenants see monthly estimates and
                          costs.
                    required:
                    - classRef
                    - revision
                    - engineVersion
                    - capacity
                    - allowedPlacementModes
                    - allowedConnectivityClasses
                    - allowedDeletionPolicies
                    type: object
                    description: A copy of the plan's spec. This copy, not the plan in the catalog, governs
                      the service.
                required:
                - family
                - classRevision
                - adapterVersion
                - plan
                type: object
                description: The class revision and plan that the service is pinned to. Catalog edits
                  do not change them.
              brokered:
                properties:
                  id:
                    type: string
                    description: The ID of the instance or binding at the broker, while anything may exist
                      there. Each attempt to create it has a new ID.
                  exists:
                    default: false
                    description: Whether the broker has created the instance or binding.
                    type: boolean
                  call:
                    properties:
                      id:
                        description: An ID that distinguishes this call from earlier ones.
                        type: string
                      action:
                        enum:
                        - Provision
                        - Update
                        - Deprovision
                        - Bind
                        - Unbind
                        type: string
                        description: What the broker is asked to do.
                      startedAt:
                        description: When the call started or, once the broker has accepted it, when it
                          was accepted.
                        format: date-time
                        type: string
                      requestedBy:
                        type: string
                        description: The user who is sent to the broker as the originating identity.
                      stage:
                        enum:
                        - Asking
                        - Polling
                        - Fetching
                        type: string
                        default: Asking
                        description: 'The call''s stage: `Asking` until the broker accepts it, then `Polling`,
                          and `Fetching` while a finished binding''s credentials are read.'
                      operation:
                        type: string
                        description: The broker's ID for the asynchronous operation, used for polling.
                      sent:
                        default: 0
                        description: The number of requests that may have changed something at the broker.
                        type: integer
                      tries:
                        default: 0
                        description: The number of attempts that have not finished the call. It sets the
                          retry delay.
                        type: integer
                      notBefore:
                        format: date-time
                        type: string
                        description: When the next request is due.
                      message:
                        description: The broker's last message, or why the broker could not be reached.
                        type: string
                    required:
                    - id
                    - action
                    - startedAt
                    type: object
                    description: The call to the broker that is in progress.
                  failure:
                    properties:
                      reason:
                        description: A machine-readable code for the failure.
                        type: string
                      message:
                        description: The broker's error message.
                        type: string
                      generation:
                        description: The `metadata.generation` that failed. Any edit of the spec causes
                          a retry.
                        type: integer
                      again:
                        default: false
                        description: Whether the call is retried automatically, after anything that it
                          left behind is removed.
                        type: boolean
                    required:
                    - reason
                    - message
                    - generation
                    type: object
                    description: Why the last call to the broker failed.
                  attempts:
                    default: 0
                    description: The number of attempts at creation since the spec was last edited.
                    type: integer
                  broker:
                    description: The broker's name.
                    type: string
                  brokerUID:
                    description: The broker's UID.
                    type: string
                  class:
                    properties:
                      name:
                        description: The `metadata.name` of the offering or plan.
                        type: string
                      externalID:
                        description: The broker's ID for the offering or plan.
                        type: string
                      externalName:
                        description: The broker's name for the offering or plan, as last listed.
                        type: string
                      displayName:
                        description: The display name of the offering or plan, as last listed.
                        type: string
                    required:
                    - name
                    - externalID
                    - externalName
                    - displayName
                    type: object
                    description: The broker's offering that the service is an instance of.
                  terms:
                    properties:
                      plan:
                        properties:
                          name:
                            description: The `metadata.name` of the offering or plan.
                            type: string
                          externalID:
                            description: The broker's ID for the offering or plan.
                            type: string
                          externalName:
                            description: The broker's name for the offering or plan, as last listed.
                            type: string
                          displayName:
                            description: The display name of the offering or plan, as last listed.
                            type: string
                        required:
                        - name
                        - externalID
                        - externalName
                        - displayName
                        type: object
                        description: The broker's plan.
                      planRef:
                        description: The value of `spec.planRef.name` that selected the plan.
                        type: string
                      preset:
                        type: string
                        description: The display name of the BrokerPreset that selected the plan, if any.
                      parameters:
                        description: The service's parameters, merged over those of its preset.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        type: string
                        description: The plan's maintenance version.
                      versionRef:
                        type: string
                        description: The value of `spec.engineVersion` that selected the version.
                    required:
                    - plan
                    - planRef
                    type: object
                    description: The plan, parameters and version that the broker has provisioned, or
                      is provisioning.
                  pending:
                    properties:
                      plan:
                        properties:
                          name:
                            description: The `metadata.name` of the offering or plan.
                            type: string
                          externalID:
                            description: The broker's ID for the offering or plan.
                            type: string
                          externalName:
                            description: The broker's name for the offering or plan, as last listed.
                            type: string
                          displayName:
                            description: The display name of the offering or plan, as last listed.
                            type: string
                        required:
                        - name
                        - externalID
                        - externalName
                        - displayName
                        type: object
                        description: The broker's plan.
                      planRef:
                        description: The value of `spec.planRef.name` that selected the plan.
                        type: string
                      preset:
                        type: string
                        description: The display name of the BrokerPreset that selected the plan, if any.
                      parameters:
                        description: The service's parameters, merged over those of its preset.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        type: string
                        description: The plan's maintenance version.
                      versionRef:
                        type: string
                        description: The value of `spec.engineVersion` that selected the version.
                    required:
                    - plan
                    - planRef
                    type: object
                    description: The plan, parameters and version that the update in progress will result
                      in.
                  pendingParameters:
                    description: The parameters that the update in progress sends.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  generation:
                    default: 0
                    description: The `metadata.generation` that the call in progress applies.
                    type: integer
                  usable:
                    default: true
                    description: False once the broker has reported that a failed change left the instance
                      unusable.
                    type: boolean
                  dashboardUrl:
                    type: string
                    description: The URL of the broker's dashboard for the instance.
                required:
                - broker
                - brokerUID
                - class
                - terms
                type: object
                description: The offering, plan and instance of a brokered service, which has no `pins`.
              refusedAdoption:
                properties:
                  token:
                    description: The value of the `adopt-catalog` annotation that was refused.
                    type: string
                  message:
                    description: Why the service was not moved to the current catalog.
                    type: string
                required:
                - token
                - message
                type: object
                description: The last attempt to move the service to the current catalog, if it was refused.
              fixedParameters:
                description: The paths under `spec.parameters` that cannot be edited.
                items:
                  type: string
                type: array
              resolvedSpec:
                properties:
                  engineVersion:
                    description: The engine's version.
                    type: string
                  instances:
                    description: The number of members.
                    type: integer
                  shards:
                    type: integer
                    description: The number of shards, in a family that has them.
                  replicasPerShard:
                    type: integer
                    description: The number of copies of each shard, in a family that has shards.
                  cpu:
                    description: CPU per member.
                    type: string
                  memory:
                    description: Memory per member.
                    type: string
                  storage:
                    description: Storage per member.
                    type: string
                  storageClass:
                    type: string
                    description: The storage class in which the members' storage is reserved.
                  parameters:
                    description: Engine settings, with their defaults filled in.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  deletionPolicy:
                    enum:
                    - Retain
                    - SnapshotAndDelete
                    - Delete
                    type: string
                    description: The last deletion policy that the plan allowed.
                  provenance:
                    additionalProperties:
                      enum:
                      - tenant
                      - plan
                      - operation
                      type: string
                    description: Whether the tenant, the plan or an operation set each value, by its path
                      in the spec.
                    type: object
                required:
                - engineVersion
                - instances
                - cpu
                - memory
                - storage
                - parameters
                - deletionPolicy
                - provenance
                type: object
                description: The accepted spec with the plan's defaults filled in.
              pendingChanges:
                description: The edits of the spec that are waiting for their operations to apply them.
                items:
                  properties:
                    operation:
                      description: The ServiceOperation that an edit of the spec has requested.
                      type: string
                    field:
                      description: The field that was edited.
                      type: string
                    type:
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
                      description: The operation's type.
                    parameters:
                      description: The operation's parameters.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - operation
                  - field
                  - type
                  - parameters
                  type: object
                type: array
              overriddenSettings:
                description: The engine settings that an operation has set or reset. The spec no longer
                  governs them.
                items:
                  type: string
                type: array
              usage:
                properties:
                  since:
                    description: When the service's size, or its pinned plan, last changed.
                    format: date-time
                    type: string
                  perHour:
                    additionalProperties:
                      type: string
                    description: The units of each meter that the service uses in an hour at its current
                      size.
                    type: object
                required:
                - since
                - perHour
                type: object
                description: The service's metered usage per hour.
              effectiveConfiguration:
                properties:
                  engineVersion:
                    description: The engine's version.
                    type: string
                  instances:
                    description: The number of members.
                    type: integer
                  shards:
                    type: integer
                    description: The number of shards, in a family that has them.
                  replicasPerShard:
                    type: integer
                    description: The number of copies of each shard, in a family that has shards.
                  cpu:
                    description: CPU per member.
                    type: string
                  memory:
                    description: Memory per member.
                    type: string
                  storage:
                    description: Storage per member.
                    type: string
                  storageClass:
                    type: string
                    description: The storage class in which the members' storage is reserved.
                  parameters:
                    description: Engine settings, with their defaults filled in.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  deletionPolicy:
                    enum:
                    - Retain
                    - SnapshotAndDelete
                    - Delete
                    type: string
                    description: The last deletion policy that the plan allowed.
                  settings:
                    additionalProperties:
                      type: string
                    description: The engine's own settings in force, from the spec and from operations.
                    type: object
                  hibernated:
                    default: false
                    description: 'Whether the service is hibernated: stopped until a `Resume` operation.'
                    type: boolean
                  offline:
                    default: false
                    description: Whether the engine is stopped while an operation works on its data.
                    type: boolean
                  dataID:
                    description: The UID of the operation that last replaced the service's data, if any
                      has.
                    type: string
                required:
                - engineVersion
                - instances
                - cpu
                - memory
                - storage
                - parameters
                - deletionPolicy
                type: object
                description: 'The values in force: the spec, the plan''s defaults, and what operations
                  changed.'
              topology:
                properties:
                  instances:
                    default: 0
                    description: The number of members when the engine last matched its configuration;
                      0 until it first does.
                    type: integer
                  members:
                    description: Each member as last observed.
                    items:
                      properties:
                        name:
                          description: The member's name.
                          type: string
                        role:
                          description: 'The member''s role: `primary`, `replica`, `synchronous` (a replica
                            that commits wait for), `broker` or `controller`.'
                          type: string
                        ready:
                          description: Whether the member is serving, or is streaming from the primary.
                          type: boolean
                        state:
                          description: What the member is doing, in one word.
                          type: string
                        lagBytes:
                          type: integer
                          description: How many bytes a replica is behind the primary or, if there is
                            none, behind the most advanced replica. Updated every minute, and more often
                            while operations wait.
                      required:
                      - name
                      - role
                      - ready
                      - state
                      type: object
                    type: array
                  primary:
                    type: string
                    description: The member that last took writes.
                type: object
                description: The running members and their roles.
              engineDetails:
                additionalProperties:
                  type: string
                description: Facts from the engine, such as `currentPrimary` and `readyInstances`.
                type: object
              unloggedTables:
                properties:
                  names:
                    description: The schema-qualified names of the first 20 unlogged tables.
                    items:
                      type: string
                    type: array
                  count:
                    default: 0
                    description: The total number of unlogged tables.
                    type: integer
                type: object
                description: The tables whose rows reach no replica and no backup, in a family that has
                  such tables.
              endpoints:
                description: The endpoints at which clients can connect.
                items:
                  properties:
                    name:
                      description: The endpoint's name, as used in a binding's `delivery.endpointName`.
                      type: string
                    addresses:
                      description: The hosts and ports to connect to.
                      items:
                        properties:
                          host:
                            description: The host name, which the server's certificate carries.
                            type: string
                          port:
                            description: The TCP port.
                            type: integer
                        required:
                        - host
                        - port
                        type: object
                      type: array
                    reachableFrom:
                      description: A description of where the endpoint can be reached from.
                      type: string
                    tls:
                      properties:
                        negotiation:
                          description: How TLS starts on this endpoint.
                          type: string
                        caCertificate:
                          description: The service's own certificate authority, in PEM.
                          type: string
                      required:
                      - negotiation
                      - caCertificate
                      type: object
                      description: The endpoint's TLS settings. Every endpoint requires TLS.
                    verification:
                      description: '`Verified` when the last probe connected and checked the certificate.
                        `Reported` when the plane relies on its pods'' readiness probes instead.'
                      type: string
                    lastProbe:
                      properties:
                        message:
                          description: What the probe found.
                          type: string
                      required:
                      - message
                      type: object
                      description: The result of the last connectivity probe.
                  required:
                  - name
                  - addresses
                  - tls
                  - verification
                  - lastProbe
                  type: object
                type: array
              credentials:
                description: The logins that bindings can deliver. Passwords are never shown here.
                items:
                  properties:
                    role:
                      description: The role's name, as used in a binding's `spec.role`.
                      type: string
                    username:
                      description: The login's name in the engine.
                      type: string
                    version:
                      description: The password's version, which increases with each new password. For
                        an existing user, it is 0 until the first rotation.
                      type: integer
                    defaultEndpoint:
                      type: string
                      description: The endpoint for a binding that names none. If absent, the service's
                        first endpoint.
                    database:
                      type: string
                      description: The database that the login connects to. If absent, the service's own.
                    rotatedAt:
                      format: date-time
                      type: string
                      description: When the login last got a new password.
                  required:
                  - role
                  - username
                  - version
                  type: object
                type: array
              binding:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: 'The service''s Secret for servicebinding.io: the oldest delivered Secret
                  of the first login that has no transforms.'
              lastBackup:
                properties:
                  name:
                    description: The ServiceBackup's name.
                    type: string
                  completedAt:
                    description: When the backup finished.
                    format: date-time
                    type: string
                required:
                - name
                - completedAt
                type: object
                description: The newest verified backup.
              backupsResumed:
                type: integer
                description: The `metadata.generation` in which backups were last re-enabled. That triggers
                  a backup.
              lastDrill:
                properties:
                  backup:
                    description: The ServiceBackup that the drill restored into a temporary instance to
                      check it.
                    type: string
                  startedAt:
                    description: When the drill started.
                    format: date-time
                    type: string
                  completedAt:
                    format: date-time
                    type: string
                    description: When the drill passed or failed.
                required:
                - backup
                - startedAt
                type: object
                description: The newest restore drill. The condition `RestoreProven` says how the last
                  one ended.
              lastProven:
                properties:
                  backup:
                    description: The ServiceBackup that the drill restored into a temporary instance to
                      check it.
                    type: string
                  startedAt:
                    description: When the drill started.
                    format: date-time
                    type: string
                  completedAt:
                    format: date-time
                    type: string
                    description: When the drill passed or failed.
                required:
                - backup
                - startedAt
                type: object
                description: The newest restore drill that passed.
              storageBlock:
                properties:
                  cause:
                    description: '`StorageExceeded` or `FillingDisk`.'
                    type: string
                  access:
                    enum:
                    - ReadOnly
                    - Locked
                    - Cleanup
                    type: string
                    description: What tenants may do. `ReadOnly` refuses writes, `Locked` refuses logins,
                      and `Cleanup` gives room to rewrite tables.
                  since:
                    description: When `access` last changed.
                    format: date-time
                    type: string
                  usedBytes:
                    default: 0
                    description: How much storage the largest member uses.
                    type: integer
                  baselineBytes:
                    description: How much it used when the block took effect. The service is locked if
                      it grows well beyond.
                    type: integer
                  beforeFillingBytes:
                    type: integer
                    description: How much it used before it began to fill the disk. Going back to that
                      ends such a block.
                  cleanupBytes:
                    type: integer
                    description: How much it may use during the latest clean-up.
                  cleanups:
                    default: 0
                    description: How many clean-ups have been started during this block.
                    type: integer
                  nextCleanupAt:
                    format: date-time
                    type: string
                    description: When the next clean-up can start, if it has to wait.
                  cleanupSteps:
                    description: How to free space in this engine. Statements are between backticks.
                    items:
                      type: string
                    type: array
                required:
                - cause
                - access
                - since
                - baselineBytes
                type: object
                description: Set while the service is stopped from writing more. See the condition `StorageBlocked`.
              dumpFormat:
                properties:
                  title:
                    description: What the file is, such as `a pg_dump archive`.
                    type: string
                  extension:
                    description: The extension of the file's name.
                    type: string
                  loadCommand:
                    description: The command that loads the file into another engine. `FILE` stands for
                      its name.
                    type: string
                required:
                - title
                - extension
                - loadCommand
                type: object
                description: The format in which the data can be downloaded. If absent, its plane offers
                  no downloads.
            type: object
            description: The service's observed state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a service's name has at most 40 lowercase letters, digits and hyphens
          rule: size(self.metadata.name) <= 40 && self.metadata.name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
