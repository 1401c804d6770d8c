# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deletedservices.chandlery.internal
spec:
  group: chandlery.internal
  scope: Namespaced
  names:
    kind: DeletedService
    plural: deletedservices
    singular: deletedservice
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Service
      type: string
      jsonPath: .spec.serviceRef.name
    - name: Plan
      type: string
      jsonPath: .spec.planName
    - name: Port
      type: integer
      jsonPath: .spec.engine.addresses[0].port
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: What a deleted service has left behind. It goes by itself once nothing is left.
        properties:
          metadata:
            type: object
          spec:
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
                description: The service that was deleted.
              serviceUID:
                description: Its UID.
                maxLength: 64
                type: string
              family:
                description: Its engine family.
                maxLength: 63
                type: string
              planName:
                description: Its plan, against whose quota a retained engine counts.
                maxLength: 253
                type: string
              dataPlane:
                description: The ServiceDataPlane that holds what is left.
                maxLength: 253
                type: string
              engine:
                properties:
                  storageClass:
                    description: The class in which its storage is booked.
                    type: string
                  storageBytes:
                    description: How much, for all its members.
                    type: integer
                  addresses:
                    description: Where it still serves.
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
                required:
                - storageClass
                - storageBytes
                type: object
                description: The engine that `Retain` left running.
              keepEngine:
                default: true
                description: False removes that engine, its data and its Secrets, for good.
                type: boolean
              keepBackups:
                default: true
                description: False removes the files of its backups and its archive, for good.
                type: boolean
            required:
            - serviceRef
            - serviceUID
            - family
            - planName
            - dataPlane
            type: object
            x-kubernetes-validations:
            - message: keepEngine cannot be turned on again
              rule: oldSelf.keepEngine || !self.keepEngine
            - message: keepBackups cannot be turned on again
              rule: oldSelf.keepBackups || !self.keepBackups
            - rule: has(self.serviceRef) == has(oldSelf.serviceRef) && (!has(self.serviceRef) || self.serviceRef
                == oldSelf.serviceRef)
              message: serviceRef cannot be edited after creation
              fieldPath: .serviceRef
            - rule: has(self.serviceUID) == has(oldSelf.serviceUID) && (!has(self.serviceUID) || self.serviceUID
                == oldSelf.serviceUID)
              message: serviceUID cannot be edited after creation
              fieldPath: .serviceUID
            - rule: has(self.family) == has(oldSelf.family) && (!has(self.family) || self.family == oldSelf.family)
              message: family cannot be edited after creation
              fieldPath: .family
            - rule: has(self.planName) == has(oldSelf.planName) && (!has(self.planName) || self.planName
                == oldSelf.planName)
              message: planName cannot be edited after creation
              fieldPath: .planName
            - rule: has(self.dataPlane) == has(oldSelf.dataPlane) && (!has(self.dataPlane) || self.dataPlane
                == oldSelf.dataPlane)
              message: dataPlane cannot be edited after creation
              fieldPath: .dataPlane
            - rule: has(self.engine) == has(oldSelf.engine) && (!has(self.engine) || self.engine == oldSelf.engine)
              message: engine cannot be edited after creation
              fieldPath: .engine
            description: Written by the controller. A project's admins may turn off `keepEngine` and `keepBackups`.
          status:
            properties:
              kept:
                properties:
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
                            description: Change it whenever anything else changes. A service keeps the
                              revision it began with.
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
                            description: Takes no new services. Existing ones, and their operations, go
                              on.
                            type: boolean
                          engineVersion:
                            description: 'The version that new services run: a line ("17") or a release
                              ("17.10").'
                            maxLength: 32
                            pattern: ^[0-9]+(\.[0-9]+)*$
                            type: string
                          allowedImages:
                            description: The images to which services may be upgraded. Each tag names
                              a release; a new service takes the newest of its line, or another of them
                              that it asks for.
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
                                description: 'The most storage per member. Absent: the default is also
                                  the ceiling.'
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
                                description: 'What a tenant may choose. Absent: only the defaults are
                                  valid.'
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
                                description: The fewest shards. A plan counts in instances or in shards,
                                  as its family does.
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
                                description: Whether a replica takes over by itself when the primary is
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
                                description: With no synchronous replica left, `required` makes writes
                                  wait and `preferred` goes on.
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
                                description: Whether a service's `engineVersion` may be edited, which
                                  requests the upgrade.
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
                                description: 'The default schedule: five-field cron, in UTC. Absent: on
                                  request only.'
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
                                description: 'When the newest backup is restored as a trial: cron, in
                                  UTC. Absent: on request only.'
                              pitr:
                                default: false
                                description: Advertises point-in-time recovery, where the data plane has
                                  it.
                                type: boolean
                              objectStoreSource:
                                enum:
                                - Plane
                                - ProjectBucketClaim
                                type: string
                                default: Plane
                                description: Where backups go. `ProjectBucketClaim` needs a plane with
                                  `projectObjectStore`.
                              objectBucketClaimName:
                                type: string
                                description: The claim in each project. `ProjectBucketClaim` needs it.
                              objectStoreEndpoint:
                                type: string
                                description: That bucket's HTTPS endpoint. `ProjectBucketClaim` needs
                                  it.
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
                                description: Whether logins that a tenant made may have their passwords
                                  rotated.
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
                            description: Services (not members) of this plan in one project, retained
                              engines too. 0 is unlimited.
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
                            description: Prices for those meters. With it, tenants see monthly estimates
                              and costs.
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
                    description: The catalog that governed its service.
                  configuration:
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
                    description: The values that it runs with.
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
                    description: Its logins. Never a password.
                    items:
                      properties:
                        role:
                          description: The role, as bindings give it.
                          type: string
                        username:
                          description: Its login.
                          type: string
                        version:
                          description: Rises with each new password. 0 until an existing user gets its
                            first.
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
                  engineDetails:
                    additionalProperties:
                      type: string
                    description: Facts from the engine, as last observed.
                    type: object
                required:
                - pins
                - configuration
                type: object
                description: What is needed to reach the retained engine, and to end its users' logins.
              engineRemoved:
                default: false
                description: Whether the retained engine has gone since.
                type: boolean
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
