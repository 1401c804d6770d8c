# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicebackups.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceBackup
    plural: servicebackups
    singular: servicebackup
    shortNames: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Service
      type: string
      jsonPath: .spec.serviceRef.name
    - name: Origin
      type: string
      jsonPath: .spec.origin
    - name: Phase
      type: string
      jsonPath: .status.backup.phase
    - name: Retain until
      type: string
      jsonPath: .status.recovery.retainUntil
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: The controller's record of one backup. It outlives its service.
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
                description: The service that was backed up. It may be gone since.
              serviceUID:
                description: Its UID.
                type: string
              origin:
                enum:
                - Manual
                - Scheduled
                - Final
                - Other
                type: string
                description: What caused the backup.
              backupName:
                description: The backup's name on its data plane.
                type: string
              planName:
                description: The service's plan.
                type: string
              dataPlane:
                description: The ServiceDataPlane that holds the backup.
                type: string
            required:
            - serviceRef
            - serviceUID
            - origin
            - backupName
            - planName
            - dataPlane
            type: object
            description: What was backed up.
          status:
            properties:
              backup:
                properties:
                  phase:
                    enum:
                    - Pending
                    - Running
                    - Completed
                    - Failed
                    type: string
                    default: Pending
                    description: '`Completed` means written and verified.'
                  id:
                    type: string
                    description: Identifies the completed backup.
                  engineMajor:
                    type: string
                    description: The engine line that can read it.
                  startedAt:
                    format: date-time
                    type: string
                    description: When it began.
                  completedAt:
                    format: date-time
                    type: string
                    description: When it completed or failed.
                  sizeBytes:
                    type: integer
                    description: Its size.
                  message:
                    description: Why it failed.
                    type: string
                  recoveryWindow:
                    properties:
                      earliest:
                        description: The first moment that this backup and the archive after it can recover.
                        format: date-time
                        type: string
                      latest:
                        description: The last that has been archived.
                        format: date-time
                        type: string
                      open:
                        default: false
                        description: Whether the service is still adding to it. Then it reaches up to
                          the present.
                        type: boolean
                    required:
                    - earliest
                    - latest
                    type: object
                    description: The moments that can be recovered from it.
                type: object
                description: How the backup went.
              recovery:
                properties:
                  family:
                    description: The engine family.
                    type: string
                  format:
                    description: How the backup is stored.
                    type: string
                  retainUntil:
                    description: When its files are removed, unless it is a live service's last good backup.
                    format: date-time
                    type: string
                  source:
                    properties:
                      engineVersion:
                        description: The engine's version.
                        type: string
                      instances:
                        description: The number of members.
                        type: integer
                      shards:
                        type: integer
                        description: The number of shards, in a family that has them.
                      replicasPerShard:
                        type: integer
                        description: The copies of each shard.
                      cpu:
                        description: CPU per member.
                        type: string
                      memory:
                        description: Memory per member.
                        type: string
                      storage:
                        description: Storage per member.
                        type: string
                      storageClass:
                        type: string
                        description: The class in which that storage is booked.
                      parameters:
                        description: Engine settings, with their defaults filled in.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      deletionPolicy:
                        enum:
                        - Retain
                        - SnapshotAndDelete
                        - Delete
                        type: string
                        description: The last deletion policy that the plan allowed.
                      settings:
                        additionalProperties:
                          type: string
                        description: The engine's own settings in force, from the spec and from operations.
                        type: object
                      hibernated:
                        default: false
                        description: Whether it is stopped until it is resumed.
                        type: boolean
                      offline:
                        default: false
                        description: Whether it is stopped while an operation works on its data.
                        type: boolean
                      dataID:
                        description: The UID of the operation that last replaced its data, if any has.
                        type: string
                    required:
                    - engineVersion
                    - instances
                    - cpu
                    - memory
                    - storage
                    - parameters
                    - deletionPolicy
                    type: object
                    description: How the service was configured.
                  unloggedTables:
                    properties:
                      names:
                        description: The first 20, each with its schema.
                        items:
                          type: string
                        type: array
                      count:
                        default: 0
                        description: How many there are in all.
                        type: integer
                    type: object
                    description: The tables that it holds without their rows. Absent if that was not recorded.
                  storageBytes:
                    type: integer
                    description: How much storage its fullest member used then, if that could be measured.
                  memoryBytes:
                    type: integer
                    description: The same for memory, of an engine whose data must fit there.
                  removedAt:
                    format: date-time
                    type: string
                    description: When its files were removed. The record stays.
                required:
                - family
                - format
                - retainUntil
                type: object
                description: What is kept, and for how long.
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
