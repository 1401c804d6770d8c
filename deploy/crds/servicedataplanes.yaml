# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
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
    - name: Services
      type: integer
      jsonPath: .status.services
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
        description: 'A place where engines run: the controller''s own machine, or this Kubernetes cluster.'
        properties:
          metadata:
            type: object
          spec:
            properties:
              driver:
                description: 'How engines run. `local`: as processes on the controller''s own machine.
                  `kubernetes`: in this cluster, under their operators.'
                enum:
                - local
                - kubernetes
                type: string
              kubernetes:
                properties:
                  backupStore:
                    properties:
                      endpoint:
                        description: The URL of the S3-compatible endpoint.
                        maxLength: 300
                        pattern: ^https?://[^/ ]+/?$
                        type: string
                      bucket:
                        description: The name of an existing bucket. Each service gets its own prefix
                          in it.
                        pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                        type: string
                      region:
                        default: us-east-1
                        description: The S3 region with which requests are signed.
                        pattern: ^[A-Za-z0-9_-]{1,63}$
                        type: string
                      secretName:
                        description: The Secret in `chandlery-system` with the keys AWS_ACCESS_KEY_ID
                          and AWS_SECRET_ACCESS_KEY. On a `local` plane, its key `ca.crt` may hold the
                          endpoint's private CA.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - endpoint
                    - bucket
                    - secretName
                    type: object
                    description: The object store for backups of plans whose `backup.objectStoreSource`
                      is `Plane`.
                  prometheusUrl:
                    maxLength: 300
                    pattern: ^https?://[^ ]+$
                    type: string
                    description: The URL of the Prometheus that supplies charts and warnings. If absent,
                      services have none.
                  monitoringNamespace:
                    maxLength: 63
                    minLength: 1
                    type: string
                    description: The namespace whose pods may reach every port of an engine, to scrape
                      metrics.
                  operatorNamespaces:
                    additionalProperties:
                      type: string
                    description: The namespace of each family's operator, if it is not where the example
                      cluster installs it. Pods there may reach every port of that family's engines.
                    type: object
                  gateway:
                    properties:
                      name:
                        description: The Gateway's name. Its listeners must use TLS passthrough, and allow
                          routes from engines.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: The namespace of the Gateway and of its pods.
                        maxLength: 63
                        minLength: 1
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                    description: The Gateway through which services can be exposed. It gives the plane
                      the capability `gateway`.
                  loadBalancers:
                    default: false
                    description: Whether the cluster gives public addresses to Services of type LoadBalancer.
                    type: boolean
                  clusterDomain:
                    default: cluster.local
                    description: The cluster's DNS domain.
                    pattern: ^[a-z0-9]([-a-z0-9.]{0,60}[a-z0-9])?$
                    type: string
                type: object
                description: Settings for the `kubernetes` driver.
              local:
                properties:
                  allowedCIDRs:
                    items:
                      pattern: ^(((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])|(([0-9A-Fa-f]{1,4}:){7}([0-9A-Fa-f]{1,4}|:)|([0-9A-Fa-f]{1,4}:){1}(:|(:[0-9A-Fa-f]{1,4}){1,6})|([0-9A-Fa-f]{1,4}:){2}(:|(:[0-9A-Fa-f]{1,4}){1,5})|([0-9A-Fa-f]{1,4}:){3}(:|(:[0-9A-Fa-f]{1,4}){1,4})|([0-9A-Fa-f]{1,4}:){4}(:|(:[0-9A-Fa-f]{1,4}){1,3})|([0-9A-Fa-f]{1,4}:){5}(:|(:[0-9A-Fa-f]{1,4}){1,2})|([0-9A-Fa-f]{1,4}:){6}(:|(:[0-9A-Fa-f]{1,4}){1,1})|:(:|(:[0-9A-Fa-f]{1,4}){1,7}))/(12[0-8]|1[01][0-9]|[1-9]?[0-9]))$
                      type: string
                    maxItems: 256
                    type: array
                    description: 'The IPv4 and IPv6 ranges, such as `10.0.0.0/8`, from which clients may
                      connect to services once the server has a public host. A service''s `expose.allowedCIDRs`
                      can only narrow them. Default: the server''s own networks. An empty list admits
                      no other machine.'
                  backupStore:
                    properties:
                      endpoint:
                        description: The URL of the S3-compatible endpoint.
                        maxLength: 300
                        pattern: ^https?://[^/ ]+/?$
                        type: string
                      bucket:
                        description: The name of an existing bucket. Each service gets its own prefix
                          in it.
                        pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                        type: string
                      region:
                        default: us-east-1
                        description: The S3 region with which requests are signed.
                        pattern: ^[A-Za-z0-9_-]{1,63}$
                        type: string
                      secretName:
                        description: The Secret in `chandlery-system` with the keys AWS_ACCESS_KEY_ID
                          and AWS_SECRET_ACCESS_KEY. On a `local` plane, its key `ca.crt` may hold the
                          endpoint's private CA.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - endpoint
                    - bucket
                    - secretName
                    type: object
                    description: The object store that gets an encrypted copy of the installation's state,
                      and of the backups of plans whose `backup.objectStoreSource` is `Plane`. If absent,
                      they stay on this machine.
                type: object
                description: Settings for the `local` driver.
              families:
                description: The engine families that may be placed on this plane.
                items:
                  type: string
                type: array
              lifecycle:
                default: Active
                description: 'Whether the plane takes new services: only `Active` does. Existing services
                  keep running.'
                enum:
                - Active
                - Paused
                - Draining
                type: string
              storageRoles:
                additionalProperties:
                  type: string
                description: Maps each role that plans name in `capacity.storageRole` to a storage class.
                type: object
              storageBudgets:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: How much of each storage class may be reserved, such as `500Gi`. A class
                  that is not listed has no limit.
                type: object
              allowedProjects:
                description: The projects whose services may be placed on this plane. If empty, all may.
                items:
                  type: string
                type: array
              connectivityClasses:
                description: The connectivity classes that this plane serves. If empty, it serves all.
                items:
                  type: string
                type: array
            required:
            - driver
            - families
            type: object
            description: The plane's driver, families, storage and limits.
            x-kubernetes-validations:
            - rule: has(self.driver) == has(oldSelf.driver) && (!has(self.driver) || self.driver == oldSelf.driver)
              message: driver cannot be edited after creation
              fieldPath: .driver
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
              services:
                default: 0
                description: The number of placed services that use this object. While there are any,
                  it cannot be deleted.
                type: integer
              ready:
                default: false
                description: Whether every installed family is ready.
                type: boolean
              bundles:
                description: Readiness of each family.
                items:
                  properties:
                    family:
                      description: The engine family.
                      type: string
                    ready:
                      description: Whether this plane can run the family.
                      type: boolean
                    message:
                      description: Why the family is not ready, if it is not.
                      type: string
                    lines:
                      description: The family's version series that this plane can run, such as `17`.
                      items:
                        type: string
                      type: array
                    installed:
                      default: true
                      description: False if the family's programs are missing from the machine. Other
                        families are unaffected.
                      type: boolean
                    mostMembers:
                      type: integer
                      description: The maximum number of members that a service of the family can have
                        on this plane.
                    beyond:
                      description: The name of the topology that more than `mostMembers` would need, such
                        as `Galera`.
                      type: string
                  required:
                  - family
                  - ready
                  type: object
                type: array
              isolation:
                enum:
                - NamespaceSharedNodes
                - TenantCluster
                type: string
                default: NamespaceSharedNodes
                description: How strongly this plane isolates tenants from each other.
              unenforced:
                description: What a `local` plane cannot enforce between services on its machine, each
                  with its remedy.
                items:
                  type: string
                type: array
              capabilities:
                description: The optional features that this plane supports, which plans and services
                  may require.
                items:
                  type: string
                type: array
              publicHost:
                type: string
                description: The name or address at which other machines reach a `local` plane's services,
                  if any.
              allowedCIDRs:
                items:
                  type: string
                type: array
                description: 'The ranges in force while there is a public host: those of `spec.local.allowedCIDRs`,
                  or else the server''s own networks.'
              backupStore:
                properties:
                  address:
                    type: string
                    description: The URL of the plane's bucket. If absent, its backups are on this machine
                      only.
                  problem:
                    type: string
                    description: Why copies are not reaching that bucket, or are late.
                  pendingBackups:
                    default: 0
                    description: How many completed backups are not in that bucket yet.
                    type: integer
                  pendingArchiveBytes:
                    default: 0
                    description: How much of the log archives is waiting, while there is a problem.
                    type: integer
                  failingOwnStores:
                    description: Up to 20 services, as `project/name`, whose plan's or tenant's store
                      has a problem.
                    items:
                      type: string
                    type: array
                type: object
                description: The state of a `local` plane's backup store.
              bookedBytes:
                additionalProperties:
                  type: integer
                description: The bytes reserved by services and retained engines, by storage class.
                type: object
              lastObservedAt:
                format: date-time
                type: string
                description: When the controller last observed the plane. It serves as the controller's
                  heartbeat.
              disks:
                description: The disks that a `local` plane writes to.
                items:
                  properties:
                    folders:
                      description: The folders on this disk, such as `home`, `engines` or `backups`.
                      items:
                        type: string
                      type: array
                    level:
                      description: '`Ok`, `Low`, `NearlyFull` or `Full`, by free space or by free inodes.'
                      type: string
                    totalBytes:
                      description: The disk's size.
                      type: integer
                    freeBytes:
                      description: The free space, without Chandlery's reserve. Small changes are not
                        published.
                      type: integer
                    spareBytes:
                      description: How much can be written before the disk is nearly full.
                      type: integer
                  required:
                  - folders
                  - level
                  - totalBytes
                  - freeBytes
                  - spareBytes
                  type: object
                type: array
              checks:
                description: The health of what the plane relies on, as the Status page shows it.
                items:
                  properties:
                    name:
                      description: The check's identifier, such as `disk-engines`.
                      maxLength: 63
                      type: string
                    title:
                      description: What is checked, such as `Disk space`.
                      type: string
                    purpose:
                      description: A few words that tell checks with the same title apart.
                      type: string
                    state:
                      enum:
                      - Ok
                      - Warning
                      - Critical
                      type: string
                      description: The result. Providers are notified when it gets worse, and when it
                        is `Ok` again.
                    message:
                      description: What was found, with the remedy if something is wrong.
                      type: string
                    since:
                      format: date-time
                      type: string
                      description: When `state` last changed.
                  required:
                  - name
                  - title
                  - state
                  - message
                  type: object
                type: array
            type: object
            description: The plane's state, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
