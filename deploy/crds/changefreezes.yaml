# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: changefreezes.chandlery.internal
spec:
  group: chandlery.internal
  scope: Cluster
  names:
    kind: ChangeFreeze
    plural: changefreezes
    singular: changefreeze
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Organization
      type: string
      jsonPath: .spec.organization
    - name: Starts
      type: string
      jsonPath: .spec.startsAt
    - name: Ends
      type: string
      jsonPath: .spec.endsAt
    - name: Reason
      type: string
      jsonPath: .spec.reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources: {}
    schema:
      openAPIV3Schema:
        description: A period in which no disruptive operation starts, except a Failover.
        properties:
          metadata:
            type: object
          spec:
            properties:
              startsAt:
                description: When the freeze begins (RFC 3339).
                format: date-time
                type: string
              endsAt:
                description: When the freeze ends (RFC 3339).
                format: date-time
                type: string
              reason:
                description: The reason for the freeze, which tenants can read.
                maxLength: 200
                minLength: 1
                type: string
              organization:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                description: The slug of the organization whose services the freeze covers. If absent,
                  it covers all.
            required:
            - startsAt
            - endsAt
            - reason
            type: object
            x-kubernetes-validations:
            - message: endsAt must be after startsAt
              rule: self.endsAt > self.startsAt
            - message: a freeze lasts at most 366 days
              rule: self.endsAt - self.startsAt <= duration('8784h')
            - message: startsAt must be in the years 2000 to 2999
              rule: self.startsAt.getFullYear() >= 2000 && self.startsAt.getFullYear() < 3000
            description: The period of the freeze, and the organization that it covers.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
