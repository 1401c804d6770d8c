# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.operator.kubernetes-tenants.org
spec:
  group: operator.kubernetes-tenants.org
  scope: Namespaced
  names:
    kind: Tenant
    plural: tenants
    singular: tenant
    shortNames: []
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: UID
      type: string
      jsonPath: .spec.uid
    - name: Template
      type: string
      jsonPath: .spec.templateRef
    - name: Ready
      type: integer
      jsonPath: .status.readyResources
    - name: Desired
      type: integer
      jsonPath: .status.desiredResources
    - name: Failed
      type: integer
      jsonPath: .status.failedResources
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: The objects of one row and one template. Only the controller writes it.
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
              uid:
                description: The row's ID.
                type: string
              templateRef:
                description: The TenantTemplate. Names, labels and annotations are rendered here; bodies
                  when applied.
                type: string
              registryId:
                type: string
                description: The TenantRegistry.
            required:
            - uid
            - templateRef
            type: object
            description: Written by the controller.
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
                description: The generation that was last applied.
                type: integer
              desiredResources:
                default: 0
                description: Its entries.
                type: integer
              readyResources:
                default: 0
                description: Those that are ready.
                type: integer
              failedResources:
                default: 0
                description: Those that have failed, or are in conflict.
                type: integer
              appliedResources:
                description: Each as `Kind/namespace/name@id`.
                items:
                  type: string
                type: array
              resources:
                description: Each in the order in which it is applied, and those being removed.
                items:
                  properties:
                    id:
                      description: Its entry.
                      type: string
                    apiVersion:
                      description: Its API version.
                      type: string
                    kind:
                      description: Its kind.
                      type: string
                    namespace:
                      description: Empty for a kind that has none.
                      type: string
                    name:
                      description: Empty if its entry could not be rendered.
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      description: What becomes of it.
                    state:
                      enum:
                      - Waiting
                      - Progressing
                      - Ready
                      - Failed
                      - Conflicted
                      - Removing
                      type: string
                      default: Waiting
                      description: Where it stands.
                    message:
                      description: Why.
                      type: string
                    applied:
                      default: false
                      description: Whether it has been written.
                      type: boolean
                    since:
                      format: date-time
                      type: string
                      description: Since when it has been unready, or been failing.
                  required:
                  - id
                  - apiVersion
                  - kind
                  - deletionPolicy
                  type: object
                type: array
            type: object
            description: Written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
