# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicefamilybundles.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ServiceFamilyBundle
    plural: servicefamilybundles
    singular: servicefamilybundle
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Revision
      type: string
      jsonPath: .spec.revision
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: Declares what one family needs on a data plane. It is named after the family.
        properties:
          metadata:
            type: object
          spec:
            properties:
              revision:
                description: A label for this version of the spec. Change it whenever any other field
                  changes.
                maxLength: 63
                minLength: 1
                pattern: ^[A-Za-z0-9._+-]+$
                type: string
              runner:
                properties:
                  image:
                    type: string
                    description: The image that installs the engine's operator. The local plane needs
                      none.
                  version:
                    type: string
                    description: When set, the bundle is ready only while the family's adapter has this
                      version.
                type: object
                description: The operator image and adapter version that run the family.
            required:
            - revision
            type: object
            description: The bundle's revision, and the runner that the provider expects.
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
            type: object
            description: The bundle's state, written by the controller. No new service of the family is
              placed unless it is `Ready`.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
