# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokerplans.chandlery.internal
spec:
  group: chandlery.internal
  scope: Namespaced
  names:
    kind: BrokerPlan
    plural: brokerplans
    singular: brokerplan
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
    - name: Class
      type: string
      jsonPath: .spec.classRef.name
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: A plan of a BrokerClass.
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
              classRef:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The offering that the plan belongs to.
              position:
                description: The plan's position in the broker's list.
                type: integer
              free:
                description: Whether the broker lists the plan as free.
                type: boolean
              costs:
                description: The plan's prices, as the broker states them.
                items:
                  type: string
                type: array
              bullets:
                description: The plan's features, as the broker lists them.
                items:
                  type: string
                type: array
              bindable:
                description: Whether services of this plan can have bindings.
                type: boolean
              planUpdatable:
                description: Whether services of this plan can move to another plan.
                type: boolean
              maximumPollingSeconds:
                type: integer
                description: How many seconds an asynchronous operation at the broker may take.
              maintenanceVersion:
                type: string
                description: The version that services of this plan can be upgraded to.
              schemas:
                properties:
                  create:
                    type: string
                    description: JSON Schema of a new service's parameters, as text.
                  update:
                    type: string
                    description: JSON Schema of the parameters that an edit may change, as text.
                  bind:
                    type: string
                    description: JSON Schema of a binding's parameters, as text.
                type: object
                description: The schemas of the plan's parameters. Where one is absent, only the broker
                  validates them.
            required:
            - brokerRef
            - externalID
            - externalName
            - displayName
            - description
            - classRef
            - position
            - free
            - bindable
            - planUpdatable
            type: object
            description: The plan, copied from the broker's catalog by the controller.
          status:
            properties:
              removedFromBrokerCatalog:
                default: false
                description: Whether the broker no longer lists this entry. If so, it takes no new services,
                  and is deleted after its last service.
                type: boolean
            type: object
            description: The plan's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
