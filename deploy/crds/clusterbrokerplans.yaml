# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterbrokerplans.chandlery.internal
spec:
  group: chandlery.internal
  scope: Cluster
  names:
    kind: ClusterBrokerPlan
    plural: clusterbrokerplans
    singular: clusterbrokerplan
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
        description: A plan of a ClusterBrokerClass.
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
                description: Its offering.
              position:
                description: Where the broker lists it.
                type: integer
              free:
                description: Whether the broker says that it costs nothing.
                type: boolean
              costs:
                description: What it costs, in the broker's own figures.
                items:
                  type: string
                type: array
              bullets:
                description: What it includes.
                items:
                  type: string
                type: array
              bindable:
                description: Whether its services give credentials.
                type: boolean
              planUpdatable:
                description: Whether its services can move to another plan.
                type: boolean
              maximumPollingSeconds:
                type: integer
                description: How long the broker's work may take.
              maintenanceVersion:
                type: string
                description: The version that its services can be upgraded to.
              schemas:
                properties:
                  create:
                    type: string
                    description: JSON Schema of a new service's parameters, as text.
                  update:
                    type: string
                    description: Of those that an edit may change.
                  bind:
                    type: string
                    description: Of a binding's.
                type: object
                description: What parameters it takes. Where there is none, the broker alone judges them.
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
