# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: connectivityclasses.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ConnectivityClass
    plural: connectivityclasses
    singular: connectivityclass
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Description
      type: string
      jsonPath: .spec.description
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources: {}
    schema:
      openAPIV3Schema:
        description: A kind of network access to services, which plans allow and services choose.
        properties:
          metadata:
            type: object
          spec:
            properties:
              description:
                description: Text for tenants that says from where services of this class can be reached.
                maxLength: 300
                type: string
            type: object
            description: The description of the connectivity class.
          apiVersion:
            type: string
          kind:
            type: string
        type: object
