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
        description: An additional login to a service, with its password in a Secret.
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
                description: The ManagedService in which to create the login.
              serviceUID:
                maxLength: 64
                type: string
                description: The service's UID. If absent, the user stays tied to the first service that
                  it finds with that name.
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
                description: The login's access to the rows of every table. Neither level allows schema
                  changes.
              delivery:
                properties:
                  mode:
                    default: DataPlaneLocalSecret
                    description: How the credentials are delivered. The only mode writes a Secret in the
                      project.
                    type: string
                    enum:
                    - DataPlaneLocalSecret
                  secretName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: 'The name of the Secret to write. Default: the binding''s name.'
                  endpointName:
                    type: string
                    description: 'The endpoint whose address goes in the Secret. Default: the login''s
                      default endpoint, or else the service''s first.'
                type: object
                description: The Secret for the credentials. A ServiceBinding with this user's name delivers
                  it.
            required:
            - serviceRef
            - username
            type: object
            description: The login's name and access level.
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
              serviceRef:
                properties:
                  name:
                    description: The service's name.
                    type: string
                  uid:
                    description: The service's UID.
                    type: string
                required:
                - name
                - uid
                type: object
                description: The service that this user is tied to.
              credentialRole:
                type: string
                description: The role by which bindings and `RotateCredentials` refer to this user.
              secretRef:
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                  namespace:
                    description: The Secret's namespace.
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
                description: The access level that was last granted in the engine.
              engineUID:
                type: string
                description: The `engineUID` of the data in which access was granted. A restore changes
                  it, and access is then granted again.
            type: object
            description: The user's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
