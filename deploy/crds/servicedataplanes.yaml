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
        description: A place where engines run.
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
                        description: Where it speaks S3.
                        maxLength: 300
                        pattern: ^https?://[^/ ]+/?$
                        type: string
                      bucket:
                        description: It must exist. Each service gets a folder of its own.
                        pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                        type: string
                      region:
                        default: us-east-1
                        description: For signing requests.
                        pattern: ^[A-Za-z0-9_-]{1,63}$
                        type: string
                      secretName:
                        description: In chandlery-system, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - endpoint
                    - bucket
                    - secretName
                    type: object
                    description: For plans whose `backup.objectStoreSource` is `Plane`.
                  prometheusUrl:
                    maxLength: 300
                    pattern: ^https?://[^ ]+$
                    type: string
                    description: 'Where charts and warnings come from. Absent: services have none.'
                  monitoringNamespace:
                    maxLength: 63
                    minLength: 1
                    type: string
                    description: Its pods may reach every port of an engine, to scrape it.
                  operatorNamespaces:
                    additionalProperties:
                      type: string
                    description: 'By family: where its operator runs, if not where the example cluster
                      installs it. Pods there may reach every port of that family''s engines.'
                    type: object
                  gateway:
                    properties:
                      name:
                        description: The Gateway. Its listeners must pass TLS through, and admit routes
                          from engines.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: Where it is, and its pods too.
                        maxLength: 63
                        minLength: 1
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                    description: Gives the plane the capability `gateway`.
                  loadBalancers:
                    default: false
                    description: Whether the cluster gives public addresses to Services of that type.
                    type: boolean
                  clusterDomain:
                    default: cluster.local
                    description: The cluster's DNS domain.
                    pattern: ^[a-z0-9]([-a-z0-9.]{0,60}[a-z0-9])?$
                    type: string
                type: object
                description: What that driver needs to know of the cluster.
              families:
                description: The families that may be placed here.
                items:
                  type: string
                type: array
              lifecycle:
                default: Active
                description: Only an Active plane takes new services. Those it has go on.
                enum:
                - Active
                - Paused
                - Draining
                type: string
              storageRoles:
                additionalProperties:
                  type: string
                description: The storage class for each role that plans name.
                type: object
              storageBudgets:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: How much of each storage class may be booked. A class that is not here has
                  no limit.
                type: object
              allowedProjects:
                description: 'The projects whose services may be placed here. Empty: all.'
                items:
                  type: string
                type: array
              connectivityClasses:
                description: 'The connectivity classes that this plane serves. Empty: all.'
                items:
                  type: string
                type: array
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
              services:
                default: 0
                description: Placed services that use it. While there are any, it cannot be deleted.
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
                      description: Whether this plane can run it.
                      type: boolean
                    message:
                      description: Why not.
                      type: string
                    lines:
                      description: The version lines that it can run.
                      items:
                        type: string
                      type: array
                    installed:
                      default: true
                      description: False if its programs are missing from the machine. The plane's other
                        families go on.
                      type: boolean
                    mostMembers:
                      type: integer
                      description: The most members that a service of it can have here.
                    beyond:
                      description: What more members would be, such as `Galera`.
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
                description: How far tenants are kept apart here.
              capabilities:
                description: What the plane can do, of the things that plans and services may need.
                items:
                  type: string
                type: array
              bookedBytes:
                additionalProperties:
                  type: integer
                description: Storage that services and retained engines have booked, by class.
                type: object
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
