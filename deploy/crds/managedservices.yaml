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
                    description: For a broker's offering. It and its plan may then be named as the broker
                      names them.
                required:
                - name
                type: object
                description: 'The ManagedServiceClass: which engine.'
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
                description: 'The ManagedServicePlan: defaults, limits and allowed operations. Only a
                  brokered service can change it.'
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
                    description: The ConnectivityClass.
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
                    description: '`ProviderShared` runs the engine on the provider''s data plane.'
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
                    description: Insists on one ServiceDataPlane.
                type: object
                description: 'Where the engine runs. The standard plans need `mode: ProviderShared`.'
              engineVersion:
                maxLength: 128
                type: string
                description: 'A line ("17") or a release ("17.10"). Default: the plan''s. It can be edited
                  only where the plan has `operations.declarativeChanges`, or a broker''s has a newer
                  version.'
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
                    description: The copies of each shard.
                type: object
                description: The members to begin with. A `Scale` operation changes them later.
              compute:
                properties:
                  cpu:
                    x-kubernetes-int-or-string: true
                    description: CPU per member, such as `500m` or `2`.
                  memory:
                    x-kubernetes-int-or-string: true
                    description: Memory per member, such as `2Gi`.
                type: object
                description: Each member's CPU and memory, within the plan's bounds.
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
                description: Each member's storage, up to the plan's ceiling.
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
                    description: Replaces the plan's window for this service.
                  applyImmediately:
                    default: false
                    description: An edit that restarts the engine does not wait for the window. It still
                      needs approval.
                    type: boolean
                type: object
                description: When operations that wait for a window run.
              retry:
                maxLength: 253
                type: string
                description: The operation of a `status.pendingChanges` entry that did not succeed, to
                  try once more.
              deletionPolicy:
                enum:
                - Retain
                - SnapshotAndDelete
                - Delete
                type: string
                default: Retain
                description: What deleting the service does to its engine. `Delete` also needs the annotation
                  `services.kube-dc.com/confirm-delete` set to the service's name.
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
                    description: Its UID.
                    type: string
                  backupID:
                    type: string
                    description: The backup to restore.
                  targetTime:
                    format: date-time
                    type: string
                    description: The moment to recover to.
                required:
                - serviceRef
                - serviceUID
                type: object
                description: Reserved for the controller.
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
            description: What the tenant asks for.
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
                description: When it entered this phase.
              acceptedGeneration:
                type: integer
                description: The last generation that the plan allowed.
              appliedGeneration:
                type: integer
                description: The last generation that the engine was seen to match.
              acceptedRevision:
                type: string
                description: A digest of `effectiveConfiguration`.
              appliedRevision:
                type: string
                description: The digest that the engine was last seen to match.
              lastObservedAt:
                format: date-time
                type: string
                description: When the engine was last looked at. After four minutes the status is stale.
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
                    description: The class's revision when the service was placed, or last moved.
                    type: string
                  adapterVersion:
                    description: The family's adapter version then.
                    type: string
                  rollingLines:
                    type: boolean
                    description: As the family's blueprint had it then.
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
                        description: The ManagedServiceClass that this plan sizes.
                      revision:
                        description: Change it whenever anything else changes. A service keeps the revision
                          it began with.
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
                        description: The images to which services may be upgraded. Each tag names a release;
                          a new service takes the newest of its line, or another of them that it asks
                          for.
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
                            description: 'The most storage per member. Absent: the default is also the
                              ceiling.'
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
                            description: 'The default storage class, as the data plane maps this role.
                              With neither: `database`.'
                          allowedStorageClasses:
                            description: Further classes that a tenant may choose.
                            items:
                              type: string
                            type: array
                          storageAllocationMode:
                            default: Volume
                            description: '`Volume` grows storage only where the plane can resize volumes;
                              `UnrestrictedLocal` just books the larger size.'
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
                            description: The fewest shards. A plan counts in instances or in shards, as
                              its family does.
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
                            description: The most read-only copies that a tenant may add to each shard.
                              No meter counts them.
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
                            description: With no synchronous replica left, `required` makes writes wait
                              and `preferred` goes on.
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
                            description: Whether a service's `engineVersion` may be edited, which requests
                              the upgrade.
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
                            description: 'The default schedule: five-field cron, in UTC. Absent: on request
                              only.'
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
                            description: 'When the newest backup is restored as a trial: cron, in UTC.
                              Absent: on request only.'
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
                            description: 'When present, a tenant may ask for `parameters.expose.type:
                              gateway`.'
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
                        description: Services (not members) of this plan in one project, retained engines
                          too. 0 is unlimited.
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
                        description: Prices for those meters. With it, tenants see monthly estimates and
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
                    description: The whole plan as it was then. This copy, not the catalog's, governs
                      the service.
                required:
                - family
                - classRevision
                - adapterVersion
                - plan
                type: object
                description: The catalog as it was when the service was placed.
              brokered:
                properties:
                  id:
                    type: string
                    description: Its ID at the broker, while anything may exist there. Each attempt has
                      a new one.
                  exists:
                    default: false
                    description: Whether the broker has made it.
                    type: boolean
                  call:
                    properties:
                      id:
                        description: Tells it from the calls before it.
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
                        description: When that began; once the broker has accepted it, when it did.
                        format: date-time
                        type: string
                      requestedBy:
                        type: string
                        description: Sent as the originating identity.
                      stage:
                        enum:
                        - Asking
                        - Polling
                        - Fetching
                        type: string
                        default: Asking
                        description: '`Polling` once the broker has accepted it; `Fetching` for a finished
                          binding.'
                      operation:
                        type: string
                        description: The broker's own name for the work.
                      sent:
                        default: 0
                        description: Requests that may have changed something at the broker.
                        type: integer
                      tries:
                        default: 0
                        description: Answers in this stage that settled nothing.
                        type: integer
                      notBefore:
                        format: date-time
                        type: string
                        description: When the next request is due.
                      message:
                        description: What the broker last said, or why it could not.
                        type: string
                    required:
                    - id
                    - action
                    - startedAt
                    type: object
                    description: The request under way.
                  failure:
                    properties:
                      reason:
                        description: A stable code for programs.
                        type: string
                      message:
                        description: What the broker said.
                        type: string
                      generation:
                        description: The generation that failed. Any edit of the spec tries again.
                        type: integer
                      again:
                        default: false
                        description: Whether it is tried again unasked, once what it may have left is
                          removed.
                        type: boolean
                    required:
                    - reason
                    - message
                    - generation
                    type: object
                    description: Why the last one failed.
                  attempts:
                    default: 0
                    description: To make it, since the spec was last edited.
                    type: integer
                  broker:
                    description: The broker's name.
                    type: string
                  brokerUID:
                    description: Its UID.
                    type: string
                  class:
                    properties:
                      name:
                        description: The object's name.
                        type: string
                      externalID:
                        description: The broker's ID for it.
                        type: string
                      externalName:
                        description: The broker's name for it, as last listed.
                        type: string
                      displayName:
                        description: Its name for people, as last listed.
                        type: string
                    required:
                    - name
                    - externalID
                    - externalName
                    - displayName
                    type: object
                    description: The offering.
                  terms:
                    properties:
                      plan:
                        properties:
                          name:
                            description: The object's name.
                            type: string
                          externalID:
                            description: The broker's ID for it.
                            type: string
                          externalName:
                            description: The broker's name for it, as last listed.
                            type: string
                          displayName:
                            description: Its name for people, as last listed.
                            type: string
                        required:
                        - name
                        - externalID
                        - externalName
                        - displayName
                        type: object
                        description: The broker's plan.
                      planRef:
                        description: The `spec.planRef.name` that chose it.
                        type: string
                      preset:
                        type: string
                        description: The display name of the BrokerPreset that chose it, if one did.
                      parameters:
                        description: The service's, over its preset's.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        type: string
                        description: The plan's maintenance version.
                      versionRef:
                        type: string
                        description: The `spec.engineVersion` that chose it.
                    required:
                    - plan
                    - planRef
                    type: object
                    description: What the broker has, or is asked to make.
                  pending:
                    properties:
                      plan:
                        properties:
                          name:
                            description: The object's name.
                            type: string
                          externalID:
                            description: The broker's ID for it.
                            type: string
                          externalName:
                            description: The broker's name for it, as last listed.
                            type: string
                          displayName:
                            description: Its name for people, as last listed.
                            type: string
                        required:
                        - name
                        - externalID
                        - externalName
                        - displayName
                        type: object
                        description: The broker's plan.
                      planRef:
                        description: The `spec.planRef.name` that chose it.
                        type: string
                      preset:
                        type: string
                        description: The display name of the BrokerPreset that chose it, if one did.
                      parameters:
                        description: The service's, over its preset's.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        type: string
                        description: The plan's maintenance version.
                      versionRef:
                        type: string
                        description: The `spec.engineVersion` that chose it.
                    required:
                    - plan
                    - planRef
                    type: object
                    description: What the update under way leads to.
                  pendingParameters:
                    description: The parameters that it sends.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  generation:
                    default: 0
                    description: The generation that the call under way carries out.
                    type: integer
                  usable:
                    default: true
                    description: False once the broker has said that a failed change left it unusable.
                    type: boolean
                  dashboardUrl:
                    type: string
                    description: The broker's own page for it.
                required:
                - broker
                - brokerUID
                - class
                - terms
                type: object
                description: 'Instead, for a service that a broker runs: its offering, plan and instance.'
              refusedAdoption:
                properties:
                  token:
                    description: The `adopt-catalog` token that was given.
                    type: string
                  message:
                    description: Why the pins stayed as they were.
                    type: string
                required:
                - token
                - message
                type: object
                description: The last attempt to move the pins, if it was refused.
              fixedParameters:
                description: The paths under `spec.parameters` that admission lets nobody edit.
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
                    description: The copies of each shard.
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
                    description: The class in which that storage is booked.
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
                    description: Where the value in force came from, by its path in the spec.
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
                description: Edits that wait for their operation.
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
                      description: Its parameters.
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
                    description: When the shape, or the pinned plan, last changed.
                    format: date-time
                    type: string
                  perHour:
                    additionalProperties:
                      type: string
                    description: The units of each meter that the service uses in an hour, from its shape.
                    type: object
                required:
                - since
                - perHour
                type: object
                description: What is being metered.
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
                    description: The copies of each shard.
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
                    description: The class in which that storage is booked.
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
                    description: Whether it is stopped until it is resumed.
                    type: boolean
                  offline:
                    default: false
                    description: Whether it is stopped while an operation works on its data.
                    type: boolean
                  dataID:
                    description: The UID of the operation that last replaced its data, if any has.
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
                    description: Members when the engine last matched its configuration; 0 until it first
                      does.
                    type: integer
                  members:
                    description: Each member as last observed.
                    items:
                      properties:
                        name:
                          description: The member's name.
                          type: string
                        role:
                          description: '`primary`, `replica`, `synchronous` (commits wait for it), `broker`
                            or `controller`.'
                          type: string
                        ready:
                          description: Whether it serves, or streams from the primary.
                          type: boolean
                        state:
                          description: What it is doing, in a word.
                          type: string
                        lagBytes:
                          type: integer
                          description: How far a replica is behind the primary, or with none the foremost
                            replica. Renewed every minute, and more often while operations wait.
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
                description: The running shape.
              engineDetails:
                additionalProperties:
                  type: string
                description: Facts from the engine, such as `currentPrimary` and `readyInstances`.
                type: object
              unloggedTables:
                properties:
                  names:
                    description: The first 20, each with its schema.
                    items:
                      type: string
                    type: array
                  count:
                    default: 0
                    description: How many there are in all.
                    type: integer
                type: object
                description: The tables whose rows reach no replica and no backup, in a family that has
                  such tables.
              endpoints:
                description: Where to connect.
                items:
                  properties:
                    name:
                      description: The endpoint's name, as bindings give it.
                      type: string
                    addresses:
                      description: Where to connect.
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
                      description: From where, in words.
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
                      description: Every endpoint demands TLS.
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
                      description: The last probe.
                  required:
                  - name
                  - addresses
                  - tls
                  - verification
                  - lastProbe
                  type: object
                type: array
              credentials:
                description: The logins that bindings can deliver. Never a password.
                items:
                  properties:
                    role:
                      description: The role, as bindings give it.
                      type: string
                    username:
                      description: Its login.
                      type: string
                    version:
                      description: Rises with each new password. 0 until an existing user gets its first.
                      type: integer
                    defaultEndpoint:
                      type: string
                      description: For a binding that names none, if not the service's first.
                    database:
                      type: string
                      description: The database that it connects to, if not the service's own.
                    rotatedAt:
                      format: date-time
                      type: string
                      description: When it last got one.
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
                description: 'For servicebinding.io: the oldest delivered Secret of the first login that
                  no transform has changed.'
              lastBackup:
                properties:
                  name:
                    description: The ServiceBackup.
                    type: string
                  completedAt:
                    description: When it finished.
                    format: date-time
                    type: string
                required:
                - name
                - completedAt
                type: object
                description: The newest verified backup.
              backupsResumed:
                type: integer
                description: The generation in which backups were last turned on again, which takes one
                  at once.
              lastDrill:
                properties:
                  backup:
                    description: The ServiceBackup that was restored into a scratch instance, checked
                      and thrown away.
                    type: string
                  startedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  completedAt:
                    format: date-time
                    type: string
                    description: When it passed or failed.
                required:
                - backup
                - startedAt
                type: object
                description: The newest restore drill. The condition `RestoreProven` says how the last
                  one ended.
              lastProven:
                properties:
                  backup:
                    description: The ServiceBackup that was restored into a scratch instance, checked
                      and thrown away.
                    type: string
                  startedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  completedAt:
                    format: date-time
                    type: string
                    description: When it passed or failed.
                required:
                - backup
                - startedAt
                type: object
                description: The newest that passed.
            type: object
            description: What the controller sees.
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
