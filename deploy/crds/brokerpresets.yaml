# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokerpresets.chandlery.internal
spec:
  group: chandlery.internal
  scope: Cluster
  names:
    kind: BrokerPreset
    plural: brokerpresets
    singular: brokerpreset
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Plan
      type: string
      jsonPath: .spec.planRef.name
    - name: Description
      type: string
      jsonPath: .spec.description
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources: {}
    schema:
      openAPIV3Schema:
        description: A broker's plan with default parameters. A service names it in `planRef`, like a
          plan.
        properties:
          metadata:
            type: object
          spec:
            properties:
              planRef:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The ClusterBrokerPlan, by its `metadata.name`.
              displayName:
                description: 'The preset''s display name. Default: its `metadata.name`.'
                maxLength: 80
                type: string
              description:
                description: 'A one-line description for the preset''s card. Default: the plan''s description.'
                maxLength: 300
                type: string
              parameters:
                description: Default parameters, applied once when a service is created. The service's
                  own override them. Every tenant can read them.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - planRef
            type: object
            description: The plan and its default parameters.
            x-kubernetes-validations:
            - rule: has(self.planRef) == has(oldSelf.planRef) && (!has(self.planRef) || self.planRef ==
                oldSelf.planRef)
              message: planRef cannot be edited after creation
              fieldPath: .planRef
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
