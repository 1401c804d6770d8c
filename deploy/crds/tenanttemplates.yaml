# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenanttemplates.operator.kubernetes-tenants.org
spec:
  group: operator.kubernetes-tenants.org
  scope: Namespaced
  names:
    kind: TenantTemplate
    plural: tenanttemplates
    singular: tenanttemplate
    shortNames: []
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Registry
      type: string
      jsonPath: .spec.registryId
    - name: Tenants
      type: integer
      jsonPath: .status.totalTenants
    - name: Ready
      type: integer
      jsonPath: .status.readyTenants
    - name: Valid
      type: string
      jsonPath: .status.conditions[?(@.type=="Valid")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: The objects that each active row of a registry gets.
        properties:
          metadata:
            type: object
          spec:
            properties:
              serviceAccounts:
                description: ServiceAccounts.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              deployments:
                description: Deployments.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              statefulSets:
                description: StatefulSets.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              daemonSets:
                description: DaemonSets.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              services:
                description: Services.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              ingresses:
                description: Ingresses.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              configMaps:
                description: ConfigMaps.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              secrets:
                description: Secrets.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              persistentVolumeClaims:
                description: PersistentVolumeClaims.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              jobs:
                description: Jobs.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              cronJobs:
                description: CronJobs.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              podDisruptionBudgets:
                description: PodDisruptionBudgets.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              networkPolicies:
                description: NetworkPolicies.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              horizontalPodAutoscalers:
                description: HorizontalPodAutoscalers.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              namespaces:
                description: Namespaces.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              manifests:
                description: Objects of any kind.
                items:
                  properties:
                    id:
                      description: Unique across all lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: A whole object, with `apiVersion` and `kind`. Each string in it is
                        a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'Its name. Default: the one in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'Its namespace, as a template. Default: the Tenant''s.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its labels, in place of those in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: Its annotations, in place of those in `spec`.
                    dependIds:
                      description: The entries that must be ready before it is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`Once` makes it when it is missing, and never changes it.'
                      enum:
                      - WhenNeeded
                      - Once
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      default: Delete
                      description: What becomes of it when its Tenant, or this entry, goes.
                    conflictPolicy:
                      default: Stuck
                      description: '`Force` takes fields, or a whole object, that somebody else has set.
                        Only for `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: Server-side apply, a JSON merge patch, or a full update.
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, it counts as ready once it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: After this long unready it counts as failed, until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths, such as `$.spec.replicas`, of what is set only at creation.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                  required:
                  - id
                  - spec
                  type: object
                type: array
              registryId:
                description: The TenantRegistry, in the same project.
                maxLength: 63
                minLength: 1
                type: string
            required:
            - registryId
            type: object
            description: Its registry and its objects.
            x-kubernetes-validations:
            - rule: has(self.registryId) == has(oldSelf.registryId) && (!has(self.registryId) || self.registryId
                == oldSelf.registryId)
              message: registryId cannot be edited after creation
              fieldPath: .registryId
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
              observedGeneration:
                default: 0
                description: The generation that was last judged.
                type: integer
              totalTenants:
                default: 0
                description: Tenants made from it.
                type: integer
              readyTenants:
                default: 0
                description: Those that are `Ready`.
                type: integer
            type: object
            description: Written by the controller. While it is not `Valid`, its Tenants stay as they
              are.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a template's name has at most 61 characters
          rule: size(self.metadata.name) <= 61
