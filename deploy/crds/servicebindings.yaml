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
                description: The ManagedService.
              serviceUID:
                maxLength: 64
                type: string
                description: 'Its UID. Absent: the binding keeps to the first service that it finds by
                  that name.'
              role:
                description: 'Which login: one of the service''s `status.credentials`, such as `owner`.'
                maxLength: 80
                minLength: 1
                type: string
              consumer:
                properties:
                  kind:
                    type: string
                    description: Its kind, normally ServiceAccount.
                  name:
                    type: string
                    description: Its name.
                  namespace:
                    type: string
                    description: Must be the project, which is the default.
                type: object
                description: 'Who uses the Secret. For the record only: it grants nothing.'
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
                description: Where the credential goes.
              parameters:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: For the service's broker. A service that has none takes no parameters.
              secretTransforms:
                description: Changes to the Secret's keys, made in this order.
                items:
                  properties:
                    renameKey:
                      properties:
                        from:
                          description: A key that the Secret has by this step.
                          maxLength: 253
                          minLength: 1
                          type: string
                        to:
                          description: Its new name. A key of that name is replaced.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - from
                      - to
                      type: object
                      description: Gives a key another name.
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
                          description: Text with JSONPaths in braces, such as `{.host}:{.port}`. It wins
                            over the other two.
                        stringValue:
                          maxLength: 16384
                          type: string
                          description: Plain text, which all who can see the binding can read. It wins
                            over `value`.
                        value:
                          maxLength: 16384
                          type: string
                          description: Bytes, in base64.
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
                              description: Must be the project, which is the default.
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
                          description: The key to leave out, if it is there.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - key
                      type: object
                      description: Leaves a key out.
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
                    description: Its kind.
                    enum:
                    - Deployment
                    - StatefulSet
                    type: string
                  name:
                    description: Its name, in this project.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  apiVersion:
                    default: apps/v1
                    description: Its API version.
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
                    description: 'The folder under `$SERVICE_BINDING_ROOT`. Default: the binding''s name.'
                  env:
                    description: Keys to give as environment variables too. Pods then restart when the
                      Secret changes.
                    items:
                      properties:
                        name:
                          description: The environment variable.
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
                description: Mounts the Secret in this workload, which must be labelled `chandlery.internal/bindable=true`.
            required:
            - serviceRef
            - role
            type: object
            description: Which login, and where it goes.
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
                description: The service that this binding keeps to.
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
              credentialVersion:
                type: integer
                description: The version of the password in it.
              workload:
                properties:
                  kind:
                    default: Deployment
                    description: Its kind.
                    enum:
                    - Deployment
                    - StatefulSet
                    type: string
                  name:
                    description: Its name, in this project.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
                description: The workload that has the Secret, or is being given it.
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
                type: object
                description: Its counterpart at the service's broker, if it has one.
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
