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
        description: A plan that this project can use, as its members may read it. It is named after the
          plan.
        properties:
          metadata:
            type: object
          spec:
            properties: {}
            type: object
            description: Empty.
          status:
            properties:
              conditions:
                description: The latest judgement of each aspect.
                items:
                  properties:
                    type:
                      description: The aspect that this condition reports on.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: A stable code for programs.
                      type: string
                    message:
                      description: The same in words.
                      type: string
                    observedGeneration:
                      default: 0
                      description: The `metadata.generation` that was judged.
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
                description: The version of this layout.
                type: integer
              plan:
                properties:
                  name:
                    description: The plan's name.
                    type: string
                  lastProjectedRevision:
                    description: The revision that this offering describes.
                    type: string
                required:
                - name
                - lastProjectedRevision
                type: object
                description: The plan.
              class:
                properties:
                  name:
                    description: The class's name.
                    type: string
                  family:
                    description: Its engine family.
                    type: string
                required:
                - name
                - family
                type: object
                description: Its class.
              description:
                description: The plan in one line.
                type: string
              engineVersions:
                description: The versions that a new service may ask for. The first is the default.
                items:
                  type: string
                type: array
              defaults:
                description: '`perInstance.{cpu,memory,storage}`, with `instances`, or `shards` and `replicasPerShard`.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              constraints:
                description: The same keys, each as `{min, max}`. Equal ends mean that it is fixed.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              capabilities:
                properties:
                  ha:
                    description: Whether a replica takes over by itself.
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
                description: What services of this plan survive.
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
                description: '`retentionDays.{min,max,default}`, `schedule`, `minScheduleIntervalMinutes`.
                  Absent: none.'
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
                      description: Whether a provider must approve it.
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
                description: Absent when there are none.
              changeFreezes:
                items:
                  properties:
                    startsAt:
                      description: When the freeze begins (RFC 3339).
                      format: date-time
                      type: string
                    endsAt:
                      description: When it ends.
                      format: date-time
                      type: string
                    reason:
                      description: Why. Tenants read this.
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
                description: A manifest that applies as it is.
                type: string
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        type: object
