# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedserviceclasses.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ManagedServiceClass
    plural: managedserviceclasses
    singular: managedserviceclass
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Family
      type: string
      jsonPath: .spec.family
    - name: Revision
      type: string
      jsonPath: .spec.revision
    - name: Verified
      type: string
      jsonPath: .status.conditions[?(@.type=="Verified")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: An engine that the provider offers. ManagedServicePlans define its sizes.
        properties:
          metadata:
            type: object
          spec:
            properties:
              family:
                description: The engine family, such as `postgresql`.
                maxLength: 63
                minLength: 1
                type: string
              revision:
                description: A label for this version of the spec. Change it whenever any other field
                  changes.
                maxLength: 63
                minLength: 1
                pattern: ^[A-Za-z0-9._+-]+$
                type: string
              blueprint:
                properties:
                  expectedDigest:
                    type: string
                    description: When set, the class is Verified only while the controller's blueprint
                      has this digest.
                type: object
                description: Which blueprint the provider expects.
            required:
            - family
            - revision
            type: object
            description: The engine family and the class's revision.
            x-kubernetes-validations:
            - rule: has(self.family) == has(oldSelf.family) && (!has(self.family) || self.family == oldSelf.family)
              message: family cannot be edited after creation
              fieldPath: .family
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
              blueprint:
                properties:
                  family:
                    description: The engine family.
                    type: string
                  title:
                    description: The family's display name.
                    type: string
                  summary:
                    description: A one-line description for the catalog.
                    type: string
                  category:
                    description: The family's category in the catalog, such as `Relational`.
                    type: string
                  maturity:
                    description: Whether the family is generally available or in beta.
                    enum:
                    - GA
                    - Beta
                    type: string
                  position:
                    default: 100
                    description: The family's sort order in the catalog. The first family is selected
                      by default.
                    type: integer
                  adapterVersion:
                    description: The version of the code that runs the family. It changes when the same
                      service would be run differently. Services are pinned to it.
                    type: string
                  sharded:
                    default: false
                    description: Whether services are sized in shards and replicas, rather than in instances.
                    type: boolean
                  rollingLines:
                    type: boolean
                    description: Whether a version series has two parts, so that 4.2 to 4.3 is a major
                      upgrade. Such an upgrade goes member by member and needs no backup.
                  meters:
                    description: The usage meters that the family's plans may list.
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
                  icon:
                    description: The name of a Lucide icon.
                    type: string
                  namePrefix:
                    description: The prefix of suggested service names.
                    type: string
                  parameters:
                    description: JSON Schema of a service's `spec.parameters`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  mutationClasses:
                    additionalProperties:
                      enum:
                      - CreateOnly
                      - OnlineDesired
                      - OperationOnly
                      - ReplaceOrMigrate
                      type: string
                    description: How each parameter, by its dotted path, may change after creation.
                    type: object
                  settingsPath:
                    type: string
                    description: The dotted path of the engine's own settings within `spec.parameters`.
                  bindingType:
                    type: string
                    description: 'The `type` key of delivered Secrets, by which clients find them. Default:
                      the family.'
                  roles:
                    description: Logins that a binding may ask for; the first is the default.
                    items:
                      type: string
                    type: array
                  roleDescriptions:
                    additionalProperties:
                      type: string
                    description: What each role is allowed to do.
                    type: object
                  usernames:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: JSON Schema of a ServiceUser's username. If absent, the family supports
                      no ServiceUsers.
                  existingUsers:
                    default: false
                    description: Whether a ServiceCredentialPolicy can rotate a login that the tenant
                      created.
                    type: boolean
                  reservedLogins:
                    description: The logins that no ServiceCredentialPolicy may manage as an existing
                      user.
                    items:
                      type: string
                    type: array
                  metrics:
                    description: The metrics that are collected from the engine.
                    items:
                      properties:
                        key:
                          description: The metric's ID. `storage` and `connections` raise warnings near
                            their limits.
                          type: string
                        title:
                          description: The heading of the metric's chart.
                          type: string
                        unit:
                          description: The metric's unit. `per-second` and `cores` are rates, computed
                            from the engine's counters.
                          enum:
                          - count
                          - bytes
                          - per-second
                          - cores
                          type: string
                        remedy:
                          description: Advice to show when the metric nears its limit.
                          type: string
                      required:
                      - key
                      - title
                      - unit
                      type: object
                    type: array
                  inMemory:
                    properties:
                      metric:
                        description: The key of the metric that reports the memory used by data, in bytes.
                        type: string
                      percent:
                        description: The percentage of a member's memory that data may use, unless `setting`
                          is set.
                        type: integer
                      setting:
                        description: The engine setting that limits the data's size. Its value is a number
                          with an optional unit.
                        type: string
                      units:
                        additionalProperties:
                          type: integer
                        description: The size in bytes of each unit that the setting accepts, by lowercase
                          name.
                        type: object
                    required:
                    - metric
                    - percent
                    - setting
                    type: object
                    description: How much data fits in a member. Only for an engine whose data must fit
                      in memory.
                  extensions:
                    description: The engine extensions that the default role may enable by itself.
                    items:
                      type: string
                    type: array
                  endpoints:
                    description: Endpoints that a binding may ask for; the first is the default.
                    items:
                      properties:
                        name:
                          description: The endpoint's name, as used in a binding's `delivery.endpointName`.
                          type: string
                        description:
                          description: What the endpoint connects to.
                          type: string
                        needs:
                          description: The parameters that a service needs to have this endpoint. An entry
                            is a dotted path whose value must be true, or `path=value`.
                          items:
                            type: string
                          type: array
                      required:
                      - name
                      - description
                      type: object
                    type: array
                  operations:
                    description: The operations that the family supports.
                    items:
                      properties:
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
                          description: The operation's `spec.type`.
                        kind:
                          type: string
                          description: For a `Custom` operation, its `spec.parameters.kind`.
                        title:
                          description: The label of the operation's button.
                          type: string
                        description:
                          description: What the operation does.
                          type: string
                        impact:
                          properties:
                            risk:
                              enum:
                              - Low
                              - Medium
                              - High
                              type: string
                              description: 'The risk level: `Low` interrupts nothing, `Medium` may drop
                                connections, `High` may lose data.'
                            interruption:
                              description: The interruption to expect.
                              type: string
                            dataLoss:
                              description: The data that the operation can lose. Empty if it can lose
                                none.
                              type: string
                            unloggedTables:
                              enum:
                              - Emptied
                              - EmptiedIfPrimaryMoves
                              - NotBackedUp
                              - RestoredEmpty
                              type: string
                              description: What happens to the rows of unlogged tables. A preview names
                                the tables in `dataLoss`.
                            usage:
                              description: The resources that the operation uses beyond the service's
                                configured size.
                              type: string
                          required:
                          - risk
                          - interruption
                          type: object
                          description: The operation's risk, interruption and possible data loss.
                        impactOfLess:
                          properties:
                            risk:
                              enum:
                              - Low
                              - Medium
                              - High
                              type: string
                              description: 'The risk level: `Low` interrupts nothing, `Medium` may drop
                                connections, `High` may lose data.'
                            interruption:
                              description: The interruption to expect.
                              type: string
                            dataLoss:
                              description: The data that the operation can lose. Empty if it can lose
                                none.
                              type: string
                            unloggedTables:
                              enum:
                              - Emptied
                              - EmptiedIfPrimaryMoves
                              - NotBackedUp
                              - RestoredEmpty
                              type: string
                              description: What happens to the rows of unlogged tables. A preview names
                                the tables in `dataLoss`.
                            usage:
                              description: The resources that the operation uses beyond the service's
                                configured size.
                              type: string
                          required:
                          - risk
                          - interruption
                          type: object
                          description: Replaces `impact` when the operation reduces one of the sizes that
                            it sets.
                        impactOfRestart:
                          properties:
                            risk:
                              enum:
                              - Low
                              - Medium
                              - High
                              type: string
                              description: 'The risk level: `Low` interrupts nothing, `Medium` may drop
                                connections, `High` may lose data.'
                            interruption:
                              description: The interruption to expect.
                              type: string
                            dataLoss:
                              description: The data that the operation can lose. Empty if it can lose
                                none.
                              type: string
                            unloggedTables:
                              enum:
                              - Emptied
                              - EmptiedIfPrimaryMoves
                              - NotBackedUp
                              - RestoredEmpty
                              type: string
                              description: What happens to the rows of unlogged tables. A preview names
                                the tables in `dataLoss`.
                            usage:
                              description: The resources that the operation uses beyond the service's
                                configured size.
                              type: string
                          required:
                          - risk
                          - interruption
                          type: object
                          description: Replaces `impact` when the operation changes a setting whose schema
                            has `x-restarts`.
                        steps:
                          description: The names of the operation's steps, in order.
                          items:
                            type: string
                          type: array
                        sets:
                          additionalProperties:
                            enum:
                            - instances
                            - cpu
                            - memory
                            - storage
                            - engineVersion
                            type: string
                          description: Maps a parameter to the field of `effectiveConfiguration` that
                            it replaces.
                          type: object
                        checks:
                          description: The checks that a provider is shown before approving the operation.
                          items:
                            enum:
                            - Health
                            - ReplicationLag
                            - LastBackup
                            - LastDrill
                            - Capacity
                            type: string
                          type: array
                        parameters:
                          description: JSON Schema of the operation's `spec.parameters`.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        needs:
                          items:
                            type: string
                          type: array
                          description: The dotted paths of the service's parameters that must all be true
                            for the operation to run.
                        needsForFewer:
                          items:
                            type: string
                          type: array
                          description: Replaces `needs` when the operation removes members.
                        deadlineMinutes:
                          description: How many minutes the operation may run before it fails.
                          type: integer
                      required:
                      - type
                      - title
                      - description
                      - impact
                      - deadlineMinutes
                      type: object
                    type: array
                  snippets:
                    description: Code examples that show how to connect.
                    items:
                      properties:
                        title:
                          description: The client or language.
                          type: string
                        template:
                          description: Code with `$host`, `$port`, `$database`, `$username` and `$ca_file`
                            to fill in.
                          type: string
                      required:
                      - title
                      - template
                      type: object
                    type: array
                  client:
                    description: How to start the engine's own interactive client.
                    properties:
                      programs:
                        description: The program names to look for on the PATH. The first one found is
                          run.
                        items:
                          type: string
                        type: array
                      arguments:
                        description: The client's command-line arguments.
                        items:
                          type: string
                        type: array
                      environment:
                        additionalProperties:
                          type: string
                        description: Environment variables to set for the client. An empty value unsets
                          the variable.
                        type: object
                      config:
                        description: The contents of the file at `$config_file`.
                        type: string
                      uriCaParameter:
                        type: string
                        description: The URI query parameter that gives this client the path of the CA
                          certificate.
                    required:
                    - programs
                    type: object
                required:
                - family
                - title
                - summary
                - category
                - maturity
                - adapterVersion
                - meters
                - icon
                - namePrefix
                - parameters
                - mutationClasses
                - roles
                - endpoints
                - operations
                - snippets
                type: object
                description: The family's parameters, roles, endpoints and operations.
              blueprintDigest:
                type: string
                description: The digest of `status.blueprint`, which `spec.blueprint.expectedDigest` must
                  match if set.
            type: object
            description: The class's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
