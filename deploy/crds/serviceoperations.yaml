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
        description: A request to act on a service. The plan decides whether a provider must approve it.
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
                description: The service's UID, so that a new service of the same name is never changed
                  by mistake.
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
                description: The type of operation. The service's plan must allow it.
              idempotencyKey:
                description: A key that prevents duplicates. A second operation on the service with the
                  same key is rejected, unless the first failed or was rejected.
                maxLength: 128
                minLength: 1
                type: string
              parameters:
                description: The arguments for this type of operation, such as `instances` for `Scale`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              restore:
                properties:
                  backupRef:
                    properties:
                      name:
                        description: The ServiceBackup's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      uid:
                        description: The ServiceBackup's UID.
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
                    description: 'The time to recover to, within the backup''s recovery window, in whole
                      seconds (RFC 3339). Default: the end of the backup.'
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
                        description: The new service's plan. This plan, not the source's, governs the
                          restore.
                      engineVersion:
                        maxLength: 32
                        type: string
                        description: The new service's full release, such as `17.10`. It must be of the
                          backup's major version.
                      placement:
                        properties:
                          mode:
                            enum:
                            - TenantCluster
                            - ProviderShared
                            type: string
                            default: TenantCluster
                            description: Where the engine runs. `ProviderShared` uses the provider's data
                              plane. No data plane supports `TenantCluster`.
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
                            description: 'The ServiceDataPlane that must run the service. Default: any
                              that qualifies.'
                        type: object
                        description: Where the new service runs, as in a ManagedService. Nothing is inherited
                          from the source.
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
                            description: The ConnectivityClass. The plan must allow it.
                        required:
                        - classRef
                        type: object
                        description: How the new service is reached, as in a ManagedService.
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
                            description: The number of copies of each shard, in a family that has shards.
                        type: object
                        description: 'The new service''s members or shards. Default: the plan''s.'
                      compute:
                        properties:
                          cpu:
                            x-kubernetes-int-or-string: true
                            description: CPU per member, such as `500m` or `2`.
                          memory:
                            x-kubernetes-int-or-string: true
                            description: Memory per member, such as `2Gi`.
                        type: object
                        description: 'The new service''s CPU and memory per member. Default: the plan''s.'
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
                        description: 'The new service''s storage per member. Default: the plan''s.'
                      parameters:
                        description: The new service's parameters. The restored database and its owner
                          take the names given here.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      deletionPolicy:
                        enum:
                        - Retain
                        - SnapshotAndDelete
                        - Delete
                        type: string
                        description: 'The new service''s deletion policy. Default: `Retain` if the plan
                          allows it, else `Delete`.'
                    type: object
                    description: The service to create.
                type: object
                description: The backup and the new service, for `RestoreToNew` only. `serviceRef` then
                  names the source, which may have been deleted.
              execution:
                properties:
                  window:
                    enum:
                    - Immediate
                    - NextPlanWindow
                    type: string
                    default: Immediate
                    description: '`Immediate` runs the operation as soon as possible. `NextPlanWindow`
                      waits for the service''s maintenance window.'
                type: object
                description: When to run the operation.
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
                description: The operation's phase. `Succeeded`, `Failed`, `Rejected` and `Cancelled`
                  are final.
              phaseSince:
                format: date-time
                type: string
                description: When the operation entered its current phase.
              reason:
                description: A machine-readable code for why the operation is in its current phase.
                type: string
              message:
                description: A human-readable explanation of the operation's current phase.
                type: string
              risk:
                enum:
                - Low
                - Medium
                - High
                type: string
                description: 'The risk level, from the family''s blueprint: `Medium` may drop connections,
                  `High` may lose data.'
              windowOpensAt:
                format: date-time
                type: string
                description: The start of the maintenance window that the operation waits for. An approval
                  is valid for that window only.
              lapse:
                properties:
                  count:
                    description: How many times the operation has been returned to the providers for a
                      new decision.
                    type: integer
                  schedule:
                    description: A digest of the scheduling annotations that have lapsed. Empty once a
                      provider has changed them.
                    type: string
                required:
                - count
                type: object
                description: Present once the time that a provider approved has been moved or missed.
              acceptedAt:
                format: date-time
                type: string
                description: When the operation passed all checks and was accepted to run.
              startedAt:
                format: date-time
                type: string
                description: When the operation started running.
              deadline:
                format: date-time
                type: string
                description: The time at which the operation fails if it is still running.
              completedAt:
                format: date-time
                type: string
                description: When the operation reached a final phase.
              checkpoints:
                description: The steps that the operation has started.
                items:
                  properties:
                    name:
                      description: The step's name, as listed in the family's blueprint.
                      type: string
                    at:
                      description: When the step started.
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
                description: The operation's outputs, such as `backupName`. They never include a secret.
                type: object
            type: object
            description: The operation's progress and result, written by the controller.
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
