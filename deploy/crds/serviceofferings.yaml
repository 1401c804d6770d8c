# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceofferings.services.kube-dc.com
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceOffering
    plural: serviceofferings
    singular: serviceoffering
    shortNames:
    - so
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Class
      type: string
      jsonPath: .status.class.name
    - name: Version
      type: string
      jsonPath: .status.engineVersions[0]
    - name: Description
      type: string
      jsonPath: .status.description
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: A read-only view of a plan that this project can use. It is named after the plan.
        properties:
          metadata:
            type: object
          spec:
            properties: {}
            type: object
            description: Always empty. The offering is described in `status`.
          status:
            properties:
              conditions:
                description: The latest observations of the object's state, one for each condition type.
                items:
                  properties:
                    type:
                      description: The condition's type, such as `Ready`.
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: A machine-readable code for the condition's status.
                      type: string
                    message:
                      description: A human-readable explanation of the condition's status.
                      type: string
                    observedGeneration:
                      default: 0
                      description: The `metadata.generation` that the condition is based on.
                      type: integer
                    lastTransitionTime:
                      format: date-time
                      type: string
                      description: When `status` last changed.
                  required:
                  - type
                  - status
                  - reason
                  type: object
                type: array
              projectionFormat:
                default: 1
                description: The version of this status's format.
                type: integer
              plan:
                properties:
                  name:
                    description: The plan's name.
                    type: string
                  lastProjectedRevision:
                    description: The plan's revision that this offering describes.
                    type: string
                required:
                - name
                - lastProjectedRevision
                type: object
                description: The plan that this offering describes.
              class:
                properties:
                  name:
                    description: The class's name.
                    type: string
                  family:
                    description: The class's engine family.
                    type: string
                required:
                - name
                - family
                type: object
                description: The plan's class.
              description:
                description: A one-line description of the plan.
                type: string
              engineVersions:
                description: The versions that a new service may ask for. The first is the default.
                items:
                  type: string
                type: array
              defaults:
                description: 'The default sizes: `perInstance.{cpu,memory,storage}`, and either `instances`
                  or `shards` and `replicasPerShard`.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              constraints:
                description: The allowed range of each size in `defaults`, as `{min, max}`. If they are
                  equal, the size is fixed.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              capabilities:
                properties:
                  ha:
                    description: Whether a replica takes over automatically when the primary is lost.
                    type: boolean
                  synchronousStandbys:
                    description: How many replicas hold each commit before it is acknowledged.
                    type: integer
                  pitr:
                    description: Whether a service can be recovered to a point in time.
                    type: boolean
                required:
                - ha
                - synchronousStandbys
                - pitr
                type: object
                description: The plan's high availability and recovery features.
              placementModes:
                description: The placement modes that a service may name.
                items:
                  enum:
                  - TenantCluster
                  - ProviderShared
                  type: string
                type: array
              connectivityClasses:
                description: The connectivity classes that a service may name.
                items:
                  type: string
                type: array
              deletionPolicies:
                description: The deletion policies that a service may name.
                items:
                  enum:
                  - Retain
                  - SnapshotAndDelete
                  - Delete
                  type: string
                type: array
              backup:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: 'The backup defaults and limits: `retentionDays.{min,max,default}`, `schedule`
                  and `minScheduleIntervalMinutes`. Absent if the plan has no backups.'
              operations:
                description: The operations that can be requested.
                items:
                  properties:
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
                      description: The operation's type.
                    requiresApproval:
                      description: Whether a provider must approve operations of this type.
                      type: boolean
                  required:
                  - type
                  - requiresApproval
                  type: object
                type: array
              limits:
                properties:
                  servicesPerProject:
                    description: How many services of this plan a project may have.
                    type: integer
                required:
                - servicesPerProject
                type: object
                description: The plan's quota for this project. Absent if there is none.
              changeFreezes:
                items:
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
                  required:
                  - startsAt
                  - endsAt
                  - reason
                  type: object
                type: array
                description: The periods in which no disruptive operation starts in this project, if there
                  are any.
              createExample:
                description: An example ManagedService manifest, in YAML, that can be applied unchanged.
                type: string
            type: object
            description: The plan's defaults, limits and operations, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        type: object
