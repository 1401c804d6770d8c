# Generated from contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deletedservices.chandlery.internal
spec:
  group: chandlery.internal
  scope: Namespaced
  names:
    kind: DeletedService
    plural: deletedservices
    singular: deletedservice
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Service
      type: string
      jsonPath: .spec.serviceRef.name
    - name: Plan
      type: string
      jsonPath: .spec.planName
    - name: Port
      type: integer
      jsonPath: .spec.engine.addresses[0].port
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: What a deleted service has left behind. It goes by itself once nothing is left.
        properties:
          metadata:
            type: object
          spec:
            properties:
              serviceRef:
                properties:
                  name:
                    description: The object's `metadata.name`.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: The service that was deleted.
              serviceUID:
                description: Its UID.
                maxLength: 64
                type: string
              family:
                description: Its engine family.
                maxLength: 63
                type: string
              planName:
                description: Its plan, against whose quota a retained engine counts.
                maxLength: 253
                type: string
              dataPlane:
                description: The ServiceDataPlane that holds what is left.
                maxLength: 253
                type: string
              engine:
                properties:
                  storageClass:
                    description: The class in which its storage is booked.
                    type: string
                  storageBytes:
                    description: How much, for all its members.
                    type: integer
                  addresses:
                    description: Where it still serves.
                    items:
                      properties:
                        host:
                          description: The host name, which the server's certificate carries.
                          type: string
                        port:
                          description: The TCP port.
                          type: integer
                      required:
                      - host
                      - port
                      type: object
                    type: array
                required:
                - storageClass
                - storageBytes
                type: object
                description: The engine that `Retain` left running.
              keepEngine:
                default: true
                description: False removes that engine, its data and its Secrets, for good.
                type: boolean
              keepBackups:
                default: true
                description: False removes the files of its backups and its archive, for good.
                type: boolean
            required:
            - serviceRef
            - serviceUID
            - family
            - planName
            - dataPlane
            type: object
            x-kubernetes-validations:
            - message: keepEngine cannot be turned on again
              rule: oldSelf.keepEngine || !self.keepEngine
            - message: keepBackups cannot be turned on again
              rule: oldSelf.keepBackups || !self.keepBackups
            - rule: has(self.serviceRef) == has(oldSelf.serviceRef) && (!has(self.serviceRef) || self.serviceRef
                == oldSelf.serviceRef)
              message: serviceRef cannot be edited after creation
              fieldPath: .serviceRef
            - rule: has(self.serviceUID) == has(oldSelf.serviceUID) && (!has(self.serviceUID) || self.serviceUID
                == oldSelf.serviceUID)
              message: serviceUID cannot be edited after creation
              fieldPath: .serviceUID
            - rule: has(self.family) == has(oldSelf.family) && (!has(self.family) || self.family == oldSelf.family)
              message: family cannot be edited after creation
              fieldPath: .family
            - rule: has(self.planName) == has(oldSelf.planName) && (!has(self.planName) || self.planName
                == oldSelf.planName)
              message: planName cannot be edited after creation
              fieldPath: .planName
            - rule: has(self.dataPlane) == has(oldSelf.dataPlane) && (!has(self.dataPlane) || self.dataPlane
                == oldSelf.dataPlane)
              message: dataPlane cannot be edited after creation
              fieldPath: .dataPlane
            - rule: has(self.engine) == has(oldSelf.engine) && (!has(self.engine) || self.engine == oldSelf.engine)
              message: engine cannot be edited after creation
              fieldPath: .engine
            description: Written by the controller. A project's admins may turn off `keepEngine` and `keepBackups`.
          status:
            properties:
              engineRemoved:
                default: false
                description: Whether the retained engine has gone since.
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
