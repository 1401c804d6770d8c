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
        description: A way in which services are reached.
        properties:
          metadata:
            type: object
          spec:
            properties:
              description:
                description: From where services of this class can be reached, in words that tenants read.
                maxLength: 300
                type: string
            type: object
            description: What the class means.
          apiVersion:
            type: string
          kind:
            type: string
        type: object
