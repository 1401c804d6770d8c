# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicebindings.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceBinding
    plural: servicebindings
    singular: servicebinding
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Service
      type: string
      jsonPath: .spec.serviceRef.name
    - name: Role
      type: string
      jsonPath: .spec.role
    - name: Secret
      type: string
      jsonPath: .status.secretRef.name
    - name: Workload
      type: string
      jsonPath: .status.workload.name
      priority: 1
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
        description: Delivers one of a service's logins as a Secret in the project.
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
                description: The ManagedService whose credentials are delivered.
              serviceUID:
                maxLength: 64
                type: string
                description: The service's UID. If absent, the binding stays tied to the first service
                  that it finds with that name.
              role:
                description: 'The login to deliver: a role in the service''s `status.credentials`, such
                  as `owner`.'
                maxLength: 80
                minLength: 1
                type: string
              consumer:
                properties:
                  kind:
                    type: string
                    description: The consumer's kind, normally ServiceAccount.
                  name:
                    type: string
                    description: The consumer's name.
                  namespace:
                    type: string
                    description: The consumer's namespace. It must be the project's, which is the default.
                type: object
                description: Who uses the Secret. This is informational and grants no access.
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
                description: The Secret to write, and the endpoint that it points to.
              parameters:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Binding parameters for the service's broker. Only brokered services take
                  them.
              secretTransforms:
                description: Changes to the Secret's keys, applied in order.
                items:
                  properties:
                    renameKey:
                      properties:
                        from:
                          description: The key to rename. It must exist after the preceding transforms.
                          maxLength: 253
                          minLength: 1
                          type: string
                        to:
                          description: The key's new name. An existing key of that name is replaced.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - from
                      - to
                      type: object
                      description: Renames a key.
                    addKey:
                      properties:
                        key:
                          description: The key to add, or to replace.
                          maxLength: 253
                          minLength: 1
                          type: string
                        jsonPathExpression:
                          maxLength: 512
                          minLength: 1
                          type: string
                          description: The value, as text with JSONPaths in braces, such as `{.host}:{.port}`.
                            It takes precedence over `stringValue` and `value`.
                        stringValue:
                          maxLength: 16384
                          type: string
                          description: The value, as plain text, visible to anyone who can read the binding.
                            It takes precedence over `value`.
                        value:
                          maxLength: 16384
                          type: string
                          description: The value, as base64-encoded bytes.
                      required:
                      - key
                      type: object
                      x-kubernetes-validations:
                      - message: addKey needs jsonPathExpression, stringValue or value
                        rule: has(self.jsonPathExpression) || has(self.stringValue) || has(self.value)
                      description: Adds one key.
                    addKeysFrom:
                      properties:
                        secretRef:
                          properties:
                            name:
                              description: The Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 253
                              type: string
                              description: The Secret's namespace. It must be the project's, which is
                                the default.
                          required:
                          - name
                          type: object
                          description: A Secret of your own in this project. Its keys replace those of
                            the same name.
                      required:
                      - secretRef
                      type: object
                      description: Adds every key of another Secret.
                    removeKey:
                      properties:
                        key:
                          description: The key to remove. A missing key is not an error.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - key
                      type: object
                      description: Removes a key.
                  type: object
                  x-kubernetes-validations:
                  - message: a transform is exactly one of renameKey, addKey, addKeysFrom and removeKey
                    rule: '[has(self.renameKey), has(self.addKey), has(self.addKeysFrom), has(self.removeKey)].exists_one(given,
                      given)'
                maxItems: 32
                type: array
              workload:
                properties:
                  kind:
                    default: Deployment
                    description: The workload's kind.
                    enum:
                    - Deployment
                    - StatefulSet
                    type: string
                  name:
                    description: The workload's name. It must be in the binding's project.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  apiVersion:
                    default: apps/v1
                    description: The workload's API version.
                    type: string
                    enum:
                    - apps/v1
                  containers:
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                    description: 'The containers and init containers that get the Secret. Default: all.'
                  directory:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: 'The directory under `$SERVICE_BINDING_ROOT` to mount the Secret in.
                      Default: the binding''s name.'
                  env:
                    description: The Secret's keys to also set as environment variables. Pods then restart
                      when the Secret changes.
                    items:
                      properties:
                        name:
                          description: The name of the environment variable.
                          maxLength: 253
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        key:
                          description: The Secret's key, after any transforms.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                      required:
                      - name
                      - key
                      type: object
                      x-kubernetes-validations:
                      - message: SERVICE_BINDING_ROOT cannot be mapped
                        rule: self.name != 'SERVICE_BINDING_ROOT'
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                required:
                - name
                type: object
                description: The workload in which to mount the Secret. It must have the label `chandlery.internal/bindable=true`.
            required:
            - serviceRef
            - role
            type: object
            description: The login to deliver, and where to deliver it.
            x-kubernetes-validations:
            - rule: has(self.serviceRef) == has(oldSelf.serviceRef) && (!has(self.serviceRef) || self.serviceRef
                == oldSelf.serviceRef)
              message: serviceRef cannot be edited after creation
              fieldPath: .serviceRef
            - rule: has(self.serviceUID) == has(oldSelf.serviceUID) && (!has(self.serviceUID) || self.serviceUID
                == oldSelf.serviceUID)
              message: serviceUID cannot be edited after creation
              fieldPath: .serviceUID
            - rule: has(self.role) == has(oldSelf.role) && (!has(self.role) || self.role == oldSelf.role)
              message: role cannot be edited after creation
              fieldPath: .role
            - rule: has(self.parameters) == has(oldSelf.parameters) && (!has(self.parameters) || self.parameters
                == oldSelf.parameters)
              message: parameters cannot be edited after creation
              fieldPath: .parameters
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
                description: The service that this binding is tied to.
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
              credentialVersion:
                type: integer
                description: The version of the password in the Secret. It increases with each rotation.
              workload:
                properties:
                  kind:
                    default: Deployment
                    description: The workload's kind.
                    enum:
                    - Deployment
                    - StatefulSet
                    type: string
                  name:
                    description: The workload's name. It must be in the binding's project.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
                description: The workload in which the Secret is mounted, or is being mounted.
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
                type: object
                description: The state of the binding at the broker. Only for a brokered service.
            type: object
            description: The binding's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
