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
        description: Attests what one family needs on a data plane. It is named after the family.
        properties:
          metadata:
            type: object
          spec:
            properties:
              revision:
                description: Change it whenever anything else changes.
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
                description: What runs the family.
            required:
            - revision
            type: object
            description: What the provider expects.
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
            type: object
            description: Written by the controller. Nothing new is placed unless it is `Ready`.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
