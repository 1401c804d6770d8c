# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicebrokers.chandlery.internal
spec:
  group: chandlery.internal
  scope: Namespaced
  names:
    kind: ServiceBroker
    plural: servicebrokers
    singular: servicebroker
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: URL
      type: string
      jsonPath: .spec.url
    - name: Plans
      type: integer
      jsonPath: .status.plans
    - name: Services
      type: integer
      jsonPath: .status.services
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
        description: An Open Service Broker of one project, where the provider allows that.
        properties:
          metadata:
            type: object
          spec:
            properties:
              url:
                description: Where the broker answers, without `/v2`.
                maxLength: 500
                pattern: ^https?://[^ ?#]+$
                type: string
              authInfo:
                properties:
                  basic:
                    properties:
                      secretRef:
                        properties:
                          name:
                            description: The object's `metadata.name`.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                        description: In the broker's project, or for a ClusterServiceBroker in `chandlery-brokers`.
                    required:
                    - secretRef
                    type: object
                    description: A Secret with `username` and `password`.
                  bearer:
                    properties:
                      secretRef:
                        properties:
                          name:
                            description: The object's `metadata.name`.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                        description: In the broker's project, or for a ClusterServiceBroker in `chandlery-brokers`.
                    required:
                    - secretRef
                    type: object
                    description: A Secret with `token`.
                type: object
                x-kubernetes-validations:
                - message: give either basic or bearer
                  rule: has(self.basic) != has(self.bearer)
                description: How to sign in to it.
              caBundle:
                maxLength: 65536
                type: string
                description: 'In PEM: the authorities to trust instead of the system''s.'
              relistBehavior:
                default: Duration
                description: '`Manual` reads the catalog only when this spec changes.'
                enum:
                - Duration
                - Manual
                type: string
              relistIntervalSeconds:
                default: 86400
                description: How often the catalog is read.
                maximum: 31536000
                minimum: 60
                type: integer
              relistRequests:
                default: 0
                description: Raise it to have the catalog read now.
                minimum: 0
                type: integer
              catalogRestrictions:
                properties:
                  serviceClass:
                    description: Rules that an offering must all meet, such as `spec.externalName notin
                      (gpu, beta)`.
                    items:
                      maxLength: 2000
                      type: string
                    maxItems: 20
                    type: array
                  servicePlan:
                    description: Rules that a plan must all meet, such as `spec.free=true`.
                    items:
                      maxLength: 2000
                      type: string
                    maxItems: 20
                    type: array
                type: object
                description: Which of its offerings and plans are offered.
            required:
            - url
            - authInfo
            type: object
            description: Where it is, and what of it is offered.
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
              lastListedAt:
                format: date-time
                type: string
                description: When its catalog was last read.
              nextListAt:
                format: date-time
                type: string
                description: 'When it is read again. Absent: on request.'
              failures:
                default: 0
                description: Attempts to read it that have failed since.
                type: integer
              classes:
                default: 0
                description: Offerings in its catalog that the restrictions let through.
                type: integer
              plans:
                default: 0
                description: Their plans.
                type: integer
              credentialsAcceptedFor:
                type: string
                description: A digest of the Secret's name, the URL and the CA bundle that were last used
                  together.
            type: object
            description: Written by the controller. `Ready` says whether the last reading of its catalog
              worked.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a broker's name has at most 40 lowercase letters, digits and hyphens
          rule: size(self.metadata.name) <= 40 && self.metadata.name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
