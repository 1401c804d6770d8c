# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantregistries.operator.kubernetes-tenants.org
spec:
  group: operator.kubernetes-tenants.org
  scope: Namespaced
  names:
    kind: TenantRegistry
    plural: tenantregistries
    singular: tenantregistry
    shortNames: []
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Templates
      type: integer
      jsonPath: .status.referencingTemplates
    - name: Desired
      type: integer
      jsonPath: .status.desired
    - name: Ready
      type: integer
      jsonPath: .status.ready
    - name: Failed
      type: integer
      jsonPath: .status.failed
    - name: Missing
      type: integer
      jsonPath: .status.missing
    - name: Held
      type: integer
      jsonPath: .status.heldRemovals.count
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
        description: Reads a table of customers, and keeps one Tenant for each active row and template.
        properties:
          metadata:
            type: object
          spec:
            properties:
              source:
                properties:
                  type:
                    description: The type of database server.
                    enum:
                    - mysql
                    - mariadb
                    - postgresql
                    type: string
                  syncInterval:
                    default: 30s
                    description: How often the table is read, such as `30s`, `5m` or `1h`.
                    maxLength: 12
                    pattern: ^[0-9]+(s|m|h)$
                    type: string
                  mysql:
                    properties:
                      host:
                        description: The database server's host. It must be public, or in a network that
                          the provider allows.
                        maxLength: 253
                        minLength: 1
                        type: string
                      port:
                        default: 3306
                        description: The database server's port.
                        maximum: 65535
                        minimum: 1
                        type: integer
                      username:
                        description: A login that can read the table.
                        maxLength: 128
                        minLength: 1
                        type: string
                      passwordRef:
                        properties:
                          name:
                            description: The name of a Secret in the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: The Secret key that holds the login's password.
                      database:
                        description: The database that contains the table.
                        maxLength: 64
                        minLength: 1
                        type: string
                      table:
                        description: The name of the table or view to read.
                        maxLength: 64
                        minLength: 1
                        type: string
                      tls:
                        default: Preferred
                        description: The connection's TLS mode. Only `VerifyFull` checks the server's
                          certificate.
                        enum:
                        - Preferred
                        - Required
                        - VerifyFull
                        - Disabled
                        type: string
                      caRef:
                        properties:
                          name:
                            description: The name of a Secret in the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: 'The Secret key that holds the CA certificate for `VerifyFull`, in
                          PEM. Default: the system''s CAs.'
                    required:
                    - host
                    - username
                    - database
                    - table
                    type: object
                    description: The connection and table. Required if `type` is `mysql` or `mariadb`.
                  postgresql:
                    properties:
                      host:
                        description: The database server's host. It must be public, or in a network that
                          the provider allows.
                        maxLength: 253
                        minLength: 1
                        type: string
                      port:
                        default: 5432
                        description: The database server's port.
                        maximum: 65535
                        minimum: 1
                        type: integer
                      username:
                        description: A login that can read the table.
                        maxLength: 128
                        minLength: 1
                        type: string
                      passwordRef:
                        properties:
                          name:
                            description: The name of a Secret in the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: The Secret key that holds the login's password.
                      database:
                        description: The database that contains the table.
                        maxLength: 64
                        minLength: 1
                        type: string
                      table:
                        description: The name of the table or view to read.
                        maxLength: 64
                        minLength: 1
                        type: string
                      tls:
                        default: Preferred
                        description: The connection's TLS mode. Only `VerifyFull` checks the server's
                          certificate.
                        enum:
                        - Preferred
                        - Required
                        - VerifyFull
                        - Disabled
                        type: string
                      caRef:
                        properties:
                          name:
                            description: The name of a Secret in the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: 'The Secret key that holds the CA certificate for `VerifyFull`, in
                          PEM. Default: the system''s CAs.'
                      schema:
                        maxLength: 64
                        minLength: 1
                        type: string
                        description: 'The schema that contains the table. Default: the login''s search
                          path.'
                    required:
                    - host
                    - username
                    - database
                    - table
                    type: object
                    description: The connection and table. Required if `type` is `postgresql`.
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: type postgresql needs postgresql; mysql and mariadb need mysql
                  rule: 'self.type == ''postgresql'' ? has(self.postgresql) : has(self.mysql)'
                description: The table to read, and how to connect to its database.
              valueMappings:
                properties:
                  uid:
                    description: The column that identifies a customer.
                    maxLength: 64
                    minLength: 1
                    type: string
                  hostOrUrl:
                    description: The column with the customer's host or URL. Rows in which it is empty
                      are skipped.
                    maxLength: 64
                    minLength: 1
                    type: string
                  activate:
                    description: The column that is 1, true or yes for an active customer.
                    maxLength: 64
                    minLength: 1
                    type: string
                required:
                - uid
                - hostOrUrl
                - activate
                type: object
                description: The columns that hold each customer's ID, host and active flag.
              extraValueMappings:
                additionalProperties:
                  maxLength: 64
                  minLength: 1
                  type: string
                description: Additional template variables. Maps each variable's name to its column.
                maxProperties: 50
                type: object
              removalLimit:
                properties:
                  percent:
                    default: 25
                    description: The limit as a percentage of the registry's Tenants, or of one template's.
                    maximum: 100
                    minimum: 0
                    type: integer
                  count:
                    default: 3
                    description: The limit as a number of Tenants.
                    minimum: 0
                    type: integer
                type: object
                description: A guard against mass deletion. A sync waits for confirmation if it would
                  remove, or delete objects of, more Tenants than both `percent` and `count` allow.
            required:
            - source
            - valueMappings
            type: object
            description: The table, and how to read it.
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
              observedGeneration:
                default: 0
                description: The `metadata.generation` that was last synced.
                type: integer
              observedTemplates:
                description: A digest of the generations of the registry's templates at the last sync.
                type: string
              referencingTemplates:
                default: 0
                description: The number of templates that refer to this registry.
                type: integer
              desired:
                default: 0
                description: 'The number of Tenants that should exist: templates times active rows.'
                type: integer
              ready:
                default: 0
                description: The number of Tenants that are `Ready`.
                type: integer
              failed:
                default: 0
                description: The number of Tenants that are not `Ready`.
                type: integer
              missing:
                default: 0
                description: The number of desired Tenants that do not exist, as when a row or a template
                  is invalid.
                type: integer
              activeRows:
                default: 0
                description: The number of active rows at the last sync.
                type: integer
              lastSyncAt:
                format: date-time
                type: string
                description: When the table was last read.
              lastAttemptAt:
                format: date-time
                type: string
                description: When the controller last tried to read the table.
              rowProblems:
                description: The first rows that could not be used.
                items:
                  properties:
                    uid:
                      description: The row's ID.
                      type: string
                    reason:
                      description: A machine-readable code for the problem.
                      type: string
                    message:
                      description: What is wrong with the row. Its existing Tenants are left unchanged.
                      type: string
                  required:
                  - uid
                  - reason
                  - message
                  type: object
                type: array
              rowProblemCount:
                default: 0
                description: The total number of rows that could not be used.
                type: integer
              heldRemovals:
                properties:
                  count:
                    description: How many Tenants would be removed, or would lose an object.
                    type: integer
                  of:
                    description: The total number of Tenants that `count` is out of. Tenants created since
                      are not included.
                    type: integer
                  tenants:
                    description: The names of the affected Tenants. A long list is truncated.
                    items:
                      type: string
                    type: array
                  staying:
                    description: The Tenants in `tenants` that would remain, and only lose `objects`.
                    items:
                      type: string
                    type: array
                  objects:
                    description: The objects that remaining Tenants would lose, because their template
                      no longer lists them.
                    items:
                      properties:
                        template:
                          description: The name of the TenantTemplate that created the objects.
                          type: string
                        id:
                          description: The `id` of the template entry that created the objects.
                          type: string
                        kind:
                          description: The objects' kind.
                          type: string
                        count:
                          description: How many objects would be deleted.
                          type: integer
                      required:
                      - template
                      - id
                      - kind
                      - count
                      type: object
                    type: array
                  token:
                    description: Identifies exactly these removals. To confirm them, set the annotation
                      `chandlery.internal/confirm-removals` to this value.
                    type: string
                  since:
                    description: When removals were first held.
                    format: date-time
                    type: string
                required:
                - count
                - of
                - tenants
                - token
                - since
                type: object
                description: Removals that exceed `spec.removalLimit`, and wait for a project admin to
                  confirm them.
            type: object
            description: The registry's state, written by the controller. The `Ready` condition says whether
              the last sync succeeded.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a registry's name has at most 63 characters
          rule: size(self.metadata.name) <= 63
