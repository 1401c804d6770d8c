# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceusers.chandlery.internal
spec:
  group: chandlery.internal
  scope: Namespaced
  names:
    kind: ServiceUser
    plural: serviceusers
    singular: serviceuser
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Service
      type: string
      jsonPath: .spec.serviceRef.name
    - name: Username
      type: string
      jsonPath: .spec.username
    - name: Access
      type: string
      jsonPath: .spec.access
    - name: Secret
      type: string
      jsonPath: .status.secretRef.name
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
        description: One more login to one service, with its password in a Secret.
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
                description: The ManagedService.
              serviceUID:
                maxLength: 64
                type: string
                description: 'Its UID. Absent: the user keeps to the first service that it finds by that
                  name.'
              username:
                description: The login's name in the engine.
                maxLength: 63
                minLength: 1
                type: string
              access:
                enum:
                - ReadOnly
                - ReadWrite
                type: string
                default: ReadOnly
                description: What it may do with the rows of every table. Neither lets it change the schema.
              delivery:
                properties:
                  mode:
                    default: DataPlaneLocalSecret
                    description: How the credential arrives.
                    type: string
                    enum:
                    - DataPlaneLocalSecret
                  secretName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: 'The Secret to write. Default: the binding''s name.'
                  endpointName:
                    type: string
                    description: 'The endpoint whose address goes in the Secret. Default: the login''s
                      own, or the first.'
                type: object
                description: Where the credential goes, through a ServiceBinding of the same name.
            required:
            - serviceRef
            - username
            type: object
            description: Which login, and what it may do.
            x-kubernetes-validations:
            - rule: has(self.serviceRef) == has(oldSelf.serviceRef) && (!has(self.serviceRef) || self.serviceRef
                == oldSelf.serviceRef)
              message: serviceRef cannot be edited after creation
              fieldPath: .serviceRef
            - rule: has(self.serviceUID) == has(oldSelf.serviceUID) && (!has(self.serviceUID) || self.serviceUID
                == oldSelf.serviceUID)
              message: serviceUID cannot be edited after creation
              fieldPath: .serviceUID
            - rule: has(self.username) == has(oldSelf.username) && (!has(self.username) || self.username
                == oldSelf.username)
              message: username cannot be edited after creation
              fieldPath: .username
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
              serviceRef:
                properties:
                  name:
                    description: The service's name.
                    type: string
                  uid:
                    description: Its UID.
                    type: string
                required:
                - name
                - uid
                type: object
                description: The service that this user keeps to.
              credentialRole:
                type: string
                description: The role by which bindings and `RotateCredentials` name it.
              secretRef:
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                  namespace:
                    description: Its namespace.
                    type: string
                required:
                - name
                - namespace
                type: object
                description: The delivered Secret.
              access:
                enum:
                - ReadOnly
                - ReadWrite
                type: string
                description: The grants that the engine was last given.
              engineUID:
                type: string
                description: The data that they were given in. After a restore they are given again.
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
