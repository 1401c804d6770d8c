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
                description: The service that was backed up. It may have been deleted since.
              serviceUID:
                description: The UID of the service that was backed up.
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
                description: The name of the service's plan.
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
            description: The service that was backed up, and where the backup is stored.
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
                    description: The backup's phase. `Completed` means that it has been written and verified.
                  id:
                    type: string
                    description: The ID of the completed backup, which `RestoreInPlace` takes as `backupID`.
                  engineMajor:
                    type: string
                    description: The major version of the engine that can read the backup.
                  startedAt:
                    format: date-time
                    type: string
                    description: When the backup started.
                  completedAt:
                    format: date-time
                    type: string
                    description: When the backup completed or failed.
                  sizeBytes:
                    type: integer
                    description: The backup's size, in bytes. For an incremental one, without the full
                      backup that it uses.
                  incremental:
                    type: boolean
                    description: True if the backup stored only what had changed since a full one. It
                      can still be restored once that one has expired or been deleted.
                  message:
                    description: Why the backup failed, if it did.
                    type: string
                  recoveryWindow:
                    properties:
                      earliest:
                        description: The earliest time to which this backup and the log archive after
                          it can recover.
                        format: date-time
                        type: string
                      latest:
                        description: The latest time that the log archive covers.
                        format: date-time
                        type: string
                      open:
                        default: false
                        description: Whether the service is still archiving. If so, the window extends
                          to the present.
                        type: boolean
                    required:
                    - earliest
                    - latest
                    type: object
                    description: The period within which this backup allows point-in-time recovery.
                type: object
                description: The backup's progress and result.
              recovery:
                properties:
                  family:
                    description: The engine family.
                    type: string
                  format:
                    description: How the backup is stored.
                    type: string
                  retainUntil:
                    description: When the backup's files are removed, unless it is a live service's last
                      good backup.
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
                        description: The number of copies of each shard, in a family that has shards.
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
                        description: The storage class in which the members' storage is reserved.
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
                        description: 'Whether the service is hibernated: stopped until a `Resume` operation.'
                        type: boolean
                      offline:
                        default: false
                        description: Whether the engine is stopped while an operation works on its data.
                        type: boolean
                      dataID:
                        description: The UID of the operation that last replaced the service's data, if
                          any has.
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
                    description: The service's configuration at the time of the backup.
                  unloggedTables:
                    properties:
                      names:
                        description: The schema-qualified names of the first 20 unlogged tables.
                        items:
                          type: string
                        type: array
                      count:
                        default: 0
                        description: The total number of unlogged tables.
                        type: integer
                    type: object
                    description: The unlogged tables, which the backup holds without their rows. Absent
                      if not recorded.
                  storageBytes:
                    type: integer
                    description: The storage that the fullest member used at backup time, in bytes, if
                      it was measured.
                  memoryBytes:
                    type: integer
                    description: The memory that the fullest member used at backup time, in bytes, if
                      it was measured. Only for an engine whose data must fit in memory.
                  removedAt:
                    format: date-time
                    type: string
                    description: When the backup's files were removed. This record is not deleted with
                      them.
                required:
                - family
                - format
                - retainUntil
                type: object
                description: What a restore needs to know about the backup, and how long the backup is
                  retained.
              storeCopy:
                properties:
                  phase:
                    enum:
                    - Pending
                    - Stored
                    - Missing
                    type: string
                    description: '`Stored` once the backup and the log archive up to it are both in the
                      store. `Missing` if the backup''s files are neither there nor on the server.'
                  storeID:
                    description: A digest of the bucket's address. It changes when backups move to another
                      bucket.
                    type: string
                required:
                - phase
                type: object
                description: The state of the backup's second copy, on a `local` data plane that has a
                  backup store.
            type: object
            description: The backup's state, written by the controller.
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
