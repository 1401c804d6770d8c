# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterservicebrokers.chandlery.internal
spec:
  group: chandlery.internal
  scope: Cluster
  names:
    kind: ClusterServiceBroker
    plural: clusterservicebrokers
    singular: clusterservicebroker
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
        description: An Open Service Broker whose offerings every project may order.
        properties:
          metadata:
            type: object
          spec:
            properties:
              url:
                description: The broker's base URL, without `/v2`.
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
                        description: The Secret with the broker's credentials. It is in the broker's project,
                          or for a ClusterServiceBroker in `chandlery-brokers`.
                    required:
                    - secretRef
                    type: object
                    description: HTTP basic authentication, from a Secret with the keys `username` and
                      `password`.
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
                        description: The Secret with the broker's credentials. It is in the broker's project,
                          or for a ClusterServiceBroker in `chandlery-brokers`.
                    required:
                    - secretRef
                    type: object
                    description: Bearer authentication, from a Secret with the key `token`.
                type: object
                x-kubernetes-validations:
                - message: give either basic or bearer
                  rule: has(self.basic) != has(self.bearer)
                description: How to authenticate to the broker. Give either `basic` or `bearer`.
              caBundle:
                maxLength: 65536
                type: string
                description: The CA certificates to trust instead of the system's, in PEM.
              relistBehavior:
                default: Duration
                description: 'When the broker''s catalog is fetched again: `Duration` every `relistIntervalSeconds`,
                  `Manual` only when this spec changes.'
                enum:
                - Duration
                - Manual
                type: string
              relistIntervalSeconds:
                default: 86400
                description: The number of seconds between fetches of the broker's catalog.
                maximum: 31536000
                minimum: 60
                type: integer
              relistRequests:
                default: 0
                description: A counter. Increase it to have the broker's catalog fetched now.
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
                description: Filters that select which of the broker's offerings and plans are offered.
            required:
            - url
            - authInfo
            type: object
            description: The broker's address and credentials, and which of its offerings to offer.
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
              services:
                default: 0
                description: The number of placed services that use this object. While there are any,
                  it cannot be deleted.
                type: integer
              lastListedAt:
                format: date-time
                type: string
                description: When the broker's catalog was last fetched.
              nextListAt:
                format: date-time
                type: string
                description: When the catalog will next be fetched. If absent, only on request.
              failures:
                default: 0
                description: The number of failed attempts to fetch the catalog since the last success.
                type: integer
              classes:
                default: 0
                description: The number of the broker's offerings that pass the restrictions.
                type: integer
              plans:
                default: 0
                description: The number of the broker's plans that pass the restrictions.
                type: integer
              credentialsAcceptedFor:
                type: string
                description: A digest of the Secret's name, the URL and the CA bundle that were last used
                  together.
            type: object
            description: The broker's state, written by the controller. The `Ready` condition says whether
              the last fetch of its catalog succeeded.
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
