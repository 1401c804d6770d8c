# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceoperations.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceOperation
    plural: serviceoperations
    singular: serviceoperation
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Service
      type: string
      jsonPath: .spec.serviceRef.name
    - name: Type
      type: string
      jsonPath: .spec.type
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Risk
      type: string
      jsonPath: .status.risk
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: One request to act on a service. Where the plan says so, it waits for a provider.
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
                description: The ManagedService to act on.
              serviceUID:
                description: Its UID, so that a new service of the same name is never touched by mistake.
                maxLength: 64
                minLength: 1
                type: string
              type:
                enum:
                - Backup
                - RestoreToNew
                - RestoreInPlace
                - Scale
                - Resize
                - ExpandStorage
                - Switchover
                - Failover
                - RotateCredentials
                - MinorUpgrade
                - MajorUpgrade
                - UpdateParameters
                - Hibernate
                - Resume
                - Custom
                type: string
                description: What to do.
              idempotencyKey:
                description: A second operation with this key is rejected, unless the first failed or
                  was rejected.
                maxLength: 128
                minLength: 1
                type: string
              parameters:
                description: The type's arguments, such as `instances` for `Scale`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              restore:
                properties:
                  backupRef:
                    properties:
                      name:
                        description: The ServiceBackup.
                        maxLength: 253
                        minLength: 1
                        type: string
                      uid:
                        description: Its UID.
                        maxLength: 64
                        minLength: 1
                        type: string
                    required:
                    - name
                    - uid
                    type: object
                    description: The backup to restore.
                  targetTime:
                    maxLength: 40
                    type: string
                    description: 'A moment in its recovery window, in whole seconds (RFC 3339). Absent:
                      the backup''s end.'
                  target:
                    properties:
                      name:
                        maxLength: 253
                        type: string
                        description: The new service's name.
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
                        description: Its plan, which governs this operation.
                      engineVersion:
                        maxLength: 32
                        type: string
                        description: A full release, of the backup's major version.
                      placement:
                        properties:
                          mode:
                            enum:
                            - TenantCluster
                            - ProviderShared
                            type: string
                            default: TenantCluster
                            description: '`ProviderShared` runs the engine on the provider''s data plane.'
                          dataPlaneRef:
                            properties:
                              name:
                                description: The object's `metadata.name`.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                            description: Insists on one ServiceDataPlane.
                        type: object
                        description: As in a ManagedService. Nothing is inherited from the source.
                      connectivity:
                        properties:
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
                            description: The ConnectivityClass.
                        required:
                        - classRef
                        type: object
                        description: As in a ManagedService.
                      topology:
                        properties:
                          instances:
                            type: integer
                            description: The number of members.
                          shards:
                            type: integer
                            description: The number of shards, in a family that has them.
                          replicasPerShard:
                            type: integer
                            description: The copies of each shard.
                        type: object
                        description: As in a ManagedService.
                      compute:
                        properties:
                          cpu:
                            x-kubernetes-int-or-string: true
                            description: CPU per member, such as `500m` or `2`.
                          memory:
                            x-kubernetes-int-or-string: true
                            description: Memory per member, such as `2Gi`.
                        type: object
                        description: As in a ManagedService.
                      storage:
                        properties:
                          size:
                            x-kubernetes-int-or-string: true
                            description: Storage per member, such as `20Gi`.
                          class:
                            maxLength: 253
                            type: string
                            description: 'One of the storage classes that the plan allows. Default: the
                              plan''s.'
                        type: object
                        description: As in a ManagedService.
                      parameters:
                        description: As in a ManagedService. The database and its owner take the names
                          given here.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      deletionPolicy:
                        enum:
                        - Retain
                        - SnapshotAndDelete
                        - Delete
                        type: string
                        description: 'As in a ManagedService. Default: `Retain` if the plan allows it,
                          else `Delete`.'
                    type: object
                    description: The service to create.
                type: object
                description: For `RestoreToNew` only, where the service named above is the source and
                  may be gone.
              execution:
                properties:
                  window:
                    enum:
                    - Immediate
                    - NextPlanWindow
                    type: string
                    default: Immediate
                    description: '`NextPlanWindow` waits for the service''s maintenance window.'
                type: object
                description: When to run.
            required:
            - serviceRef
            - serviceUID
            - type
            - idempotencyKey
            type: object
            description: The request. It never changes, so what a provider approves is what runs.
          status:
            properties:
              phase:
                enum:
                - Pending
                - Preflight
                - AwaitingApproval
                - Accepted
                - Running
                - Succeeded
                - Failed
                - Rejected
                - Cancelled
                type: string
                description: Where the operation stands.
              phaseSince:
                format: date-time
                type: string
                description: When it entered this phase.
              reason:
                description: A stable code for programs.
                type: string
              message:
                description: The same in words.
                type: string
              risk:
                enum:
                - Low
                - Medium
                - High
                type: string
                description: 'From the family''s blueprint: `Medium` may drop connections, `High` may
                  lose data.'
              windowOpensAt:
                format: date-time
                type: string
                description: The maintenance window that it waits for. An approval holds for this one
                  only.
              lapse:
                properties:
                  count:
                    description: How often the operation has gone back to the providers.
                    type: integer
                  schedule:
                    description: A digest of the annotations that no longer hold. Empty once a provider
                      has changed them.
                    type: string
                required:
                - count
                type: object
                description: Present once the time that a provider approved has been moved or missed.
              acceptedAt:
                format: date-time
                type: string
                description: When it passed the queue's checks.
              startedAt:
                format: date-time
                type: string
                description: When it began to run.
              deadline:
                format: date-time
                type: string
                description: When it fails if it is still running.
              completedAt:
                format: date-time
                type: string
                description: When it reached a final phase.
              checkpoints:
                description: The steps that it has begun.
                items:
                  properties:
                    name:
                      description: The step, as blueprints name it.
                      type: string
                    at:
                      description: When it began.
                      format: date-time
                      type: string
                  required:
                  - name
                  - at
                  type: object
                type: array
              result:
                additionalProperties:
                  type: string
                description: What it produced, such as `backupName`. Never a secret.
                type: object
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - rule: has(self.spec) == has(oldSelf.spec) && (!has(self.spec) || self.spec == oldSelf.spec)
          message: spec cannot be edited after creation
          fieldPath: .spec
