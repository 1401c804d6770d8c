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
        description: An engine that the provider offers. Plans size it.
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
                description: Change it whenever anything else changes.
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
            description: The engine and its revision.
            x-kubernetes-validations:
            - rule: has(self.family) == has(oldSelf.family) && (!has(self.family) || self.family == oldSelf.family)
              message: family cannot be edited after creation
              fieldPath: .family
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
              blueprint:
                properties:
                  family:
                    description: The engine family.
                    type: string
                  title:
                    description: Its name for people.
                    type: string
                  summary:
                    description: One line for the catalog.
                    type: string
                  category:
                    description: The kind of thing it is, such as `Relational`.
                    type: string
                  maturity:
                    description: How far it can be relied on.
                    enum:
                    - GA
                    - Beta
                    type: string
                  position:
                    default: 100
                    description: Where it stands in the catalog. The first is chosen by default.
                    type: integer
                  adapterVersion:
                    description: Changes when the same service would be run differently. Services are
                      pinned to it.
                    type: string
                  sharded:
                    default: false
                    description: Whether it counts in shards and replicas, rather than in instances.
                    type: boolean
                  rollingLines:
                    type: boolean
                    description: Whether 4.2 to 4.3 is its major upgrade, made member by member and without
                      a backup.
                  meters:
                    description: What its plans may measure.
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
                    description: How suggested service names start.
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
                    description: Where in `spec.parameters` the engine's own settings are, as a dotted
                      path.
                  bindingType:
                    type: string
                    description: 'The `type` in its delivered Secrets, by which clients find them. Default:
                      the family.'
                  roles:
                    description: Logins that a binding may ask for; the first is the default.
                    items:
                      type: string
                    type: array
                  roleDescriptions:
                    additionalProperties:
                      type: string
                    description: What each of them may do.
                    type: object
                  usernames:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: 'JSON Schema of a ServiceUser''s name. Absent: the family has no further
                      logins.'
                  existingUsers:
                    default: false
                    description: Whether a policy can rotate a login that the tenant made.
                    type: boolean
                  reservedLogins:
                    description: Logins that no policy may take over.
                    items:
                      type: string
                    type: array
                  metrics:
                    description: What is read from the engine.
                    items:
                      properties:
                        key:
                          description: '`storage` and `connections` are watched against their limits.'
                          type: string
                        title:
                          description: The heading of its chart.
                          type: string
                        unit:
                          description: The last two are rates, worked out from what the engine has counted
                            in all.
                          enum:
                          - count
                          - bytes
                          - per-second
                          - cores
                          type: string
                        remedy:
                          description: What to do when it nears its limit.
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
                        description: The metric that says how many bytes of memory the data takes.
                        type: string
                      percent:
                        description: The share of a member's memory that data may take, unless the setting
                          says otherwise.
                        type: integer
                      setting:
                        description: The setting that limits the data's size, as a number and perhaps
                          a unit.
                        type: string
                      units:
                        additionalProperties:
                          type: integer
                        description: The bytes in each unit of that setting, by its name in lowercase.
                        type: object
                    required:
                    - metric
                    - percent
                    - setting
                    type: object
                    description: 'For an engine whose data must fit into memory: how much fits.'
                  extensions:
                    description: What the first role may enable by itself.
                    items:
                      type: string
                    type: array
                  endpoints:
                    description: Endpoints that a binding may ask for; the first is the default.
                    items:
                      properties:
                        name:
                          description: As bindings give it.
                          type: string
                        description:
                          description: Where it leads.
                          type: string
                        needs:
                          description: The dotted paths of the parameters that must all be true for a
                            service to have it, or `path=value` for one that must have that value.
                          items:
                            type: string
                          type: array
                      required:
                      - name
                      - description
                      type: object
                    type: array
                  operations:
                    description: The operations that the family carries out.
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
                          description: Of a `Custom` one, its `spec.parameters.kind`.
                        title:
                          description: The words on its button.
                          type: string
                        description:
                          description: What it does.
                          type: string
                        impact:
                          properties:
                            risk:
                              enum:
                              - Low
                              - Medium
                              - High
                              type: string
                              description: '`Low` interrupts nothing, `Medium` may drop connections, `High`
                                may lose data.'
                            interruption:
                              description: The interruption to expect.
                              type: string
                            dataLoss:
                              description: What can be lost. Empty if nothing can.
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
                              description: What it uses that does not follow from the service's shape.
                              type: string
                          required:
                          - risk
                          - interruption
                          type: object
                          description: What to expect.
                        impactOfLess:
                          properties:
                            risk:
                              enum:
                              - Low
                              - Medium
                              - High
                              type: string
                              description: '`Low` interrupts nothing, `Medium` may drop connections, `High`
                                may lose data.'
                            interruption:
                              description: The interruption to expect.
                              type: string
                            dataLoss:
                              description: What can be lost. Empty if nothing can.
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
                              description: What it uses that does not follow from the service's shape.
                              type: string
                          required:
                          - risk
                          - interruption
                          type: object
                          description: What to expect instead when it lowers one of the sizes that it
                            sets.
                        impactOfRestart:
                          properties:
                            risk:
                              enum:
                              - Low
                              - Medium
                              - High
                              type: string
                              description: '`Low` interrupts nothing, `Medium` may drop connections, `High`
                                may lose data.'
                            interruption:
                              description: The interruption to expect.
                              type: string
                            dataLoss:
                              description: What can be lost. Empty if nothing can.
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
                              description: What it uses that does not follow from the service's shape.
                              type: string
                          required:
                          - risk
                          - interruption
                          type: object
                          description: What to expect instead when it changes a setting whose schema has
                            `x-restarts`.
                        steps:
                          description: What it does, in order.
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
                          description: For each parameter that replaces a value of `effectiveConfiguration`,
                            that value.
                          type: object
                        checks:
                          description: What to look at before deciding.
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
                            for it to run.
                        needsForFewer:
                          items:
                            type: string
                          type: array
                          description: Those that must be for it to remove members.
                        deadlineMinutes:
                          description: How long it may run before it fails.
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
                    description: How to connect.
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
                        description: Names to look for on the PATH. The first that is there runs.
                        items:
                          type: string
                        type: array
                      arguments:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      environment:
                        additionalProperties:
                          type: string
                        description: Variables to set for it. An empty one is removed.
                        type: object
                      config:
                        description: What the file at `$config_file` holds.
                        type: string
                      uriCaParameter:
                        type: string
                        description: The query parameter by which a URI tells this client where the CA's
                          file is.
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
                description: The digest of that blueprint.
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
