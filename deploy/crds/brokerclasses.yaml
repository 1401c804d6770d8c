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
                description: The broker.
              externalID:
                description: The broker's ID for it, by which it is followed through renames.
                type: string
              externalName:
                description: The broker's name for it.
                type: string
              displayName:
                description: Its name for people.
                type: string
              description:
                description: What the broker says of it.
                type: string
              tags:
                description: Words to find it by.
                items:
                  type: string
                type: array
              documentationUrl:
                type: string
                description: Where to read more.
            required:
            - brokerRef
            - externalID
            - externalName
            - displayName
            - description
            type: object
            description: Written by the controller, from the broker's catalog.
          status:
            properties:
              removedFromBrokerCatalog:
                default: false
                description: Then it takes no new services, and goes once its last one has.
                type: boolean
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
