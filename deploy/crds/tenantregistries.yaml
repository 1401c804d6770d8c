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
                    description: The kind of server.
                    enum:
                    - mysql
                    - mariadb
                    - postgresql
                    type: string
                  syncInterval:
                    default: 30s
                    description: How often the table is read.
                    maxLength: 12
                    pattern: ^[0-9]+(s|m|h)$
                    type: string
                  mysql:
                    properties:
                      host:
                        description: A public host, or one in a network that the provider allows.
                        maxLength: 253
                        minLength: 1
                        type: string
                      port:
                        default: 3306
                        description: Its port.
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
                            description: A Secret of the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: One of its keys.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: Its password.
                      database:
                        description: The database.
                        maxLength: 64
                        minLength: 1
                        type: string
                      table:
                        description: A table or a view.
                        maxLength: 64
                        minLength: 1
                        type: string
                      tls:
                        default: Preferred
                        description: Only `VerifyFull` checks the server's certificate.
                        enum:
                        - Preferred
                        - Required
                        - VerifyFull
                        - Disabled
                        type: string
                      caRef:
                        properties:
                          name:
                            description: A Secret of the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: One of its keys.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: 'For `VerifyFull`: the authority, in PEM. Default: the system''s.'
                    required:
                    - host
                    - username
                    - database
                    - table
                    type: object
                    description: For MySQL and MariaDB.
                  postgresql:
                    properties:
                      host:
                        description: A public host, or one in a network that the provider allows.
                        maxLength: 253
                        minLength: 1
                        type: string
                      port:
                        default: 5432
                        description: Its port.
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
                            description: A Secret of the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: One of its keys.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: Its password.
                      database:
                        description: The database.
                        maxLength: 64
                        minLength: 1
                        type: string
                      table:
                        description: A table or a view.
                        maxLength: 64
                        minLength: 1
                        type: string
                      tls:
                        default: Preferred
                        description: Only `VerifyFull` checks the server's certificate.
                        enum:
                        - Preferred
                        - Required
                        - VerifyFull
                        - Disabled
                        type: string
                      caRef:
                        properties:
                          name:
                            description: A Secret of the project.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: One of its keys.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: 'For `VerifyFull`: the authority, in PEM. Default: the system''s.'
                      schema:
                        maxLength: 64
                        minLength: 1
                        type: string
                        description: 'Default: the login''s search path.'
                    required:
                    - host
                    - username
                    - database
                    - table
                    type: object
                    description: For PostgreSQL.
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: type postgresql needs postgresql; mysql and mariadb need mysql
                  rule: 'self.type == ''postgresql'' ? has(self.postgresql) : has(self.mysql)'
                description: The table.
              valueMappings:
                properties:
                  uid:
                    description: The column that identifies a customer.
                    maxLength: 64
                    minLength: 1
                    type: string
                  hostOrUrl:
                    description: The column with their host or URL. A row with none does not count.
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
                description: Which of its columns mean what.
              extraValueMappings:
                additionalProperties:
                  maxLength: 64
                  minLength: 1
                  type: string
                description: Further variables for templates, each with its column.
                maxProperties: 50
                type: object
              removalLimit:
                properties:
                  percent:
                    default: 25
                    description: Of the registry's Tenants, or of one template's.
                    maximum: 100
                    minimum: 0
                    type: integer
                  count:
                    default: 3
                    description: In number.
                    minimum: 0
                    type: integer
                type: object
                description: A sync that would remove, or delete objects of, more Tenants than both of
                  these waits for confirmation.
            required:
            - source
            - valueMappings
            type: object
            description: The table, and how to read it.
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
              observedGeneration:
                default: 0
                description: The generation that was last synced.
                type: integer
              observedTemplates:
                description: A digest of its templates' generations then.
                type: string
              referencingTemplates:
                default: 0
                description: Templates that name this registry.
                type: integer
              desired:
                default: 0
                description: Templates times active rows.
                type: integer
              ready:
                default: 0
                description: Tenants that are `Ready`.
                type: integer
              failed:
                default: 0
                description: Those that are not.
                type: integer
              missing:
                default: 0
                description: Desired Tenants that do not exist, as when their row or their template cannot
                  be used.
                type: integer
              activeRows:
                default: 0
                description: At the last sync.
                type: integer
              lastSyncAt:
                format: date-time
                type: string
                description: When the table was last read.
              lastAttemptAt:
                format: date-time
                type: string
                description: When that was last tried.
              rowProblems:
                description: The first rows that could not be used.
                items:
                  properties:
                    uid:
                      description: The row's ID.
                      type: string
                    reason:
                      description: A stable code for programs.
                      type: string
                    message:
                      description: What is wrong with it. Tenants that it has already stay as they are.
                      type: string
                  required:
                  - uid
                  - reason
                  - message
                  type: object
                type: array
              rowProblemCount:
                default: 0
                description: How many there are.
                type: integer
              heldRemovals:
                properties:
                  count:
                    description: How many Tenants would be removed, or would lose an object.
                    type: integer
                  of:
                    description: Of how many. Tenants made since do not count.
                    type: integer
                  tenants:
                    description: The first of their names.
                    items:
                      type: string
                    type: array
                  staying:
                    description: Those of `tenants` that would stay, and only lose `objects`.
                    items:
                      type: string
                    type: array
                  objects:
                    description: What Tenants that stay would lose, since their template no longer names
                      it.
                    items:
                      properties:
                        template:
                          description: The TenantTemplate.
                          type: string
                        id:
                          description: The entry that made them.
                          type: string
                        kind:
                          description: Their kind.
                          type: string
                        count:
                          description: How many would be deleted.
                          type: integer
                      required:
                      - template
                      - id
                      - kind
                      - count
                      type: object
                    type: array
                  token:
                    description: Stands for exactly these. Set `chandlery.internal/confirm-removals` to
                      it to let them go.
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
                description: Removals that wait for a project admin.
            type: object
            description: Written by the controller. `Ready` says whether the last sync worked.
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
