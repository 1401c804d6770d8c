# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicecredentialpolicies.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceCredentialPolicy
    plural: servicecredentialpolicies
    singular: servicecredentialpolicy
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
      jsonPath: .status.credentialRole
    - name: Next
      type: string
      jsonPath: .status.nextRotationAt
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
        description: Requests `RotateCredentials` for one login, again and again. Approval works as for
          anyone.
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
                description: Its UID.
                maxLength: 64
                minLength: 1
                type: string
              role:
                maxLength: 63
                minLength: 1
                type: string
                description: One of the class's own roles, such as `owner`.
              existingUser:
                properties:
                  username:
                    description: A login that you made yourself. Only its password is changed.
                    maxLength: 63
                    minLength: 1
                    type: string
                  database:
                    description: A database that it can connect to.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - username
                - database
                type: object
                description: Or a login of your own, where the plan allows that. It is rotated at once.
              rotationIntervalSeconds:
                default: 2592000
                description: From the end of one attempt to the next.
                maximum: 31536000
                minimum: 60
                type: integer
              paused:
                default: false
                description: Requests no more rotations. One that has been requested goes on.
                type: boolean
            required:
            - serviceRef
            - serviceUID
            type: object
            x-kubernetes-validations:
            - message: give exactly one of role and existingUser
              rule: has(self.role) != has(self.existingUser)
            - message: role must be one of the class's own
              rule: '!has(self.role) || !(self.role.startsWith(''existing-'') || self.role.startsWith(''sql-user:''))'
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
            - rule: has(self.existingUser) == has(oldSelf.existingUser) && (!has(self.existingUser) ||
                self.existingUser == oldSelf.existingUser)
              message: existingUser cannot be edited after creation
              fieldPath: .existingUser
            description: Which login, and how often.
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
              credentialRole:
                type: string
                description: The role by which bindings name the login.
              nextRotationAt:
                format: date-time
                type: string
                description: When the next rotation will be requested.
              lastRotationAt:
                format: date-time
                type: string
                description: When one last succeeded.
              lastAttemptAt:
                format: date-time
                type: string
                description: When one last ended, however it went.
              activeOperation:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The rotation that has been requested and has not ended.
              lastOperation:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The one before.
              lastFailure:
                description: Why that one did not succeed.
                type: string
              sequence:
                default: 0
                description: How many have been requested.
                type: integer
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
