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
        description: Requests `RotateCredentials` for one login periodically, under the plan's approval
          rules.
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
                description: The ManagedService that has the login.
              serviceUID:
                description: The service's UID.
                maxLength: 64
                minLength: 1
                type: string
              role:
                maxLength: 63
                minLength: 1
                type: string
                description: The built-in role to rotate, such as `owner`. Give this or `existingUser`.
              existingUser:
                properties:
                  username:
                    description: The name of a login that you created in the engine. Only its password
                      is changed.
                    maxLength: 63
                    minLength: 1
                    type: string
                  database:
                    description: A database that the login can connect to.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - username
                - database
                type: object
                description: A login that you created, to rotate instead of `role`. The plan must allow
                  this. The first rotation is requested immediately.
              rotationIntervalSeconds:
                default: 2592000
                description: 'The number of seconds from the end of one rotation attempt to the next.
                  Default: 30 days.'
                maximum: 31536000
                minimum: 60
                type: integer
              paused:
                default: false
                description: If true, no more rotations are requested. One that was already requested
                  continues.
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
            description: The login to rotate, and how often.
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
                description: When a rotation last succeeded.
              lastAttemptAt:
                format: date-time
                type: string
                description: When a rotation last ended, successfully or not.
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
                description: The ServiceOperation of the rotation that has been requested and has not
                  ended.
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
                description: The ServiceOperation of the last rotation that ended.
              lastFailure:
                description: Why the last rotation did not succeed, if it did not.
                type: string
              sequence:
                default: 0
                description: The number of rotations requested so far.
                type: integer
            type: object
            description: The policy's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
