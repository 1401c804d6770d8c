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
        description: What remains of a deleted service. It is deleted automatically once nothing remains.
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
                description: The deleted service's UID.
                maxLength: 64
                type: string
              family:
                description: The deleted service's engine family.
                maxLength: 63
                type: string
              planName:
                description: The deleted service's plan. A retained engine counts against its quota.
                maxLength: 253
                type: string
              dataPlane:
                description: The ServiceDataPlane that holds the retained engine and the backups.
                maxLength: 253
                type: string
              engine:
                properties:
                  storageClass:
                    description: The storage class in which the engine's storage is reserved.
                    type: string
                  storageBytes:
                    description: The storage reserved for all of the engine's members together, in bytes.
                    type: integer
                  addresses:
                    description: The addresses at which the engine still accepts connections.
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
                description: The engine that the deletion policy `Retain` left running, if any.
              keepEngine:
                default: true
                description: Set to false to remove the retained engine, its data and its Secrets permanently.
                type: boolean
              keepBackups:
                default: true
                description: Set to false to remove the service's backup files and log archive permanently.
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
            description: What remains, written by the controller. A project's admins may turn off `keepEngine`
              and `keepBackups`.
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
                        description: The class's revision when the service was placed, or last moved to
                          a newer catalog.
                        type: string
                      adapterVersion:
                        description: The family's adapter version that the service is pinned to.
                        type: string
                      rollingLines:
                        type: boolean
                        description: 'The pinned blueprint''s `rollingLines`: whether 4.2 to 4.3 is a
                          major upgrade.'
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
                            description: A label for this version of the spec. Change it whenever any
                              other field changes. A service stays pinned to its revision until a provider
                              moves it.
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
                            description: If true, the plan takes no new services. Existing services and
                              their operations continue.
                            type: boolean
                          engineVersion:
                            description: 'The version that new services run: a series (`17`) or a release
                              (`17.10`).'
                            maxLength: 32
                            pattern: ^[0-9]+(\.[0-9]+)*$
                            type: string
                          allowedImages:
                            description: The images to which services may be upgraded. Each tag names
                              a release. A new service gets the newest release in its series, unless it
                              asks for another of them.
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
                                description: The range of CPU and memory that a tenant may choose. If
                                  absent, both are fixed at the defaults.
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
                                description: The role that the data plane maps to the default storage
                                  class. If neither this nor `storageClass` is set, the role is `database`.
                              allowedStorageClasses:
                                description: Other storage classes that a tenant may choose.
                                items:
                                  type: string
                                type: array
                              storageAllocationMode:
                                default: Volume
                                description: How storage is expanded. `Volume` needs a plane that can
                                  resize volumes. `UnrestrictedLocal` only reserves the larger size.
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
                                description: 'The copies of each shard if the service specifies none.
                                  Default: `minReplicasPerShard`.'
                              maxReplicasPerShard:
                                maximum: 9
                                minimum: 1
                                type: integer
                                description: 'The maximum number of copies of each shard. Default: `defaultReplicasPerShard`.'
                              maxQueryNodes:
                                default: 0
                                description: The maximum number of read-only copies that a tenant may
                                  add to each shard. They are not metered.
                                maximum: 9
                                minimum: 0
                                type: integer
                              ha:
                                default: false
                                description: Whether a replica takes over automatically when the primary
                                  is lost.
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
                                description: How many hours a request waits for a decision before it is
                                  rejected.
                                maximum: 8760
                                minimum: 1
                                type: integer
                              declarativeChanges:
                                default: false
                                description: Whether a service's `engineVersion` may be edited, which
                                  requests the upgrade.
                                type: boolean
                            type: object
                            description: The operations that tenants may request, and which of them need
                              approval.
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
                                description: The default backup schedule, as five-field cron in UTC. If
                                  absent, backups are taken on request only.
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
                                description: The minimum number of minutes that a schedule must leave
                                  between two backups.
                                minimum: 1
                                type: integer
                              drillSchedule:
                                maxLength: 120
                                type: string
                                description: The schedule of restore drills, which test the newest backup,
                                  as five-field cron in UTC. If absent, drills run on request only.
                              pitr:
                                default: false
                                description: Whether to advertise point-in-time recovery, where the data
                                  plane supports it.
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
                                description: The name of the bucket claim in each project. Required with
                                  `ProjectBucketClaim`.
                              objectStoreEndpoint:
                                type: string
                                description: The HTTPS endpoint of the claimed bucket. Required with `ProjectBucketClaim`.
                              allowedCustomEndpoints:
                                description: The object store endpoints that a tenant may name in `parameters.backup.store`.
                                items:
                                  type: string
                                type: array
                            type: object
                            description: The backup defaults, and the limits within which tenants may
                              change them.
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
                            description: The maximum number of services (not members) of this plan in
                              one project, including retained engines. 0 is unlimited.
                            minimum: 0
                            type: integer
                          support:
                            properties:
                              tier:
                                description: The level of support, in a word or two.
                                maxLength: 63
                                type: string
                              responsibilityText:
                                description: Text that says what the provider and the tenant are each
                                  responsible for.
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
                            description: The prices for `meters`. If set, tenants see monthly estimates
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
                        description: A copy of the plan's spec. This copy, not the plan in the catalog,
                          governs the service.
                    required:
                    - family
                    - classRevision
                    - adapterVersion
                    - plan
                    type: object
                    description: The catalog revisions that the deleted service was pinned to.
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
                        description: The UID of the operation that last replaced the service's data, if
                          any has.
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
                    description: The configuration that the retained engine runs with.
                  endpoints:
                    description: The retained engine's endpoints.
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
                    description: The retained engine's logins. Passwords are never shown here.
                    items:
                      properties:
                        role:
                          description: The role's name, as used in a binding's `spec.role`.
                          type: string
                        username:
                          description: The login's name in the engine.
                          type: string
                        version:
                          description: The password's version, which increases with each new password.
                            For an existing user, it is 0 until the first rotation.
                          type: integer
                        defaultEndpoint:
                          type: string
                          description: The endpoint for a binding that names none. If absent, the service's
                            first endpoint.
                        database:
                          type: string
                          description: The database that the login connects to. If absent, the service's
                            own.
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
                  engineDetails:
                    additionalProperties:
                      type: string
                    description: Facts from the engine, as last observed.
                    type: object
                required:
                - pins
                - configuration
                type: object
                description: What is needed to connect to the retained engine, and to revoke its users'
                  logins.
              engineRemoved:
                default: false
                description: Whether the retained engine has been removed.
                type: boolean
            type: object
            description: The retained engine's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
