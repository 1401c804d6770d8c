# Generated from contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicedataplanes.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ServiceDataPlane
    plural: servicedataplanes
    singular: servicedataplane
    shortNames:
    - sdp
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Driver
      type: string
      jsonPath: .spec.driver
    - name: Lifecycle
      type: string
      jsonPath: .spec.lifecycle
    - name: Ready
      type: boolean
      jsonPath: .status.ready
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: A place where engines run.
        properties:
          metadata:
            type: object
          spec:
            properties:
              driver:
                description: 'How engines run. `local`: as processes on the controller''s own machine.'
                type: string
                enum:
                - local
              families:
                description: The families that may be placed here.
                items:
                  type: string
                type: array
              lifecycle:
                default: Active
                description: Only an Active plane takes new services.
                enum:
                - Active
                - Paused
                - Draining
                type: string
            required:
            - driver
            - families
            type: object
            description: What the plane runs.
            x-kubernetes-validations:
            - rule: has(self.driver) == has(oldSelf.driver) && (!has(self.driver) || self.driver == oldSelf.driver)
              message: driver cannot be edited after creation
              fieldPath: .driver
          status:
            properties:
              ready:
                default: false
                description: Whether every family is ready.
                type: boolean
              bundles:
                description: Readiness of each family.
                items:
                  properties:
                    family:
                      description: The engine family.
                      type: string
                    ready:
                      description: Whether this plane can run it.
                      type: boolean
                    message:
                      description: Why not.
                      type: string
                  required:
                  - family
                  - ready
                  type: object
                type: array
              lastObservedAt:
                format: date-time
                type: string
                description: The controller's heartbeat.
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
