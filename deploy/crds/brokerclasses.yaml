# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokerclasses.chandlery.internal
spec:
  group: chandlery.internal
  scope: Namespaced
  names:
    kind: BrokerClass
    plural: brokerclasses
    singular: brokerclass
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: External name
      type: string
      jsonPath: .spec.externalName
    - name: Broker
      type: string
      jsonPath: .spec.brokerRef.name
    - name: Removed
      type: boolean
      jsonPath: .status.removedFromBrokerCatalog
    - name: Description
      type: string
      jsonPath: .spec.description
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: An offering of a project's own ServiceBroker.
        properties:
          metadata:
            type: object
          spec:
            properties:
              brokerRef:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The broker whose catalog lists this entry.
              externalID:
                description: The broker's ID for this entry. It identifies the entry across renames.
                type: string
              externalName:
                description: The broker's name for this entry.
                type: string
              displayName:
                description: The entry's display name.
                type: string
              description:
                description: The broker's description of this entry.
                type: string
              tags:
                description: Search keywords for the offering.
                items:
                  type: string
                type: array
              documentationUrl:
                type: string
                description: The URL of the offering's documentation.
            required:
            - brokerRef
            - externalID
            - externalName
            - displayName
            - description
            type: object
            description: The offering, copied from the broker's catalog by the controller.
          status:
            properties:
              removedFromBrokerCatalog:
                default: false
                description: Whether the broker no longer lists this entry. If so, it takes no new services,
                  and is deleted after its last service.
                type: boolean
            type: object
            description: The offering's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
