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
                description: The ServiceAccounts to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The Deployments to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The StatefulSets to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The DaemonSets to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The Services to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The Ingresses to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The ConfigMaps to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The Secrets to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The PersistentVolumeClaims to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The Jobs to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The CronJobs to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The PodDisruptionBudgets to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The NetworkPolicies to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The HorizontalPodAutoscalers to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The Namespaces to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: Objects of any kind to create.
                items:
                  properties:
                    id:
                      description: The entry's ID, which must be unique across all of the template's lists.
                      maxLength: 63
                      minLength: 1
                      type: string
                    spec:
                      description: The object's manifest, with `apiVersion` and `kind`. Each string in
                        it is a Go template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nameTemplate:
                      type: string
                      description: 'A Go template for the object''s name. Default: the name in `spec`.'
                    targetNamespace:
                      type: string
                      description: 'A Go template for the object''s namespace. Default: the Tenant''s
                        namespace.'
                    labelsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's labels, with Go templates as values. They replace the
                        labels in `spec`.
                    annotationsTemplate:
                      additionalProperties:
                        type: string
                      type: object
                      description: The object's annotations, with Go templates as values. They replace
                        those in `spec`.
                    dependIds:
                      description: The IDs of the entries that must be ready before this one is applied.
                      items:
                        type: string
                      maxItems: 20
                      type: array
                    creationPolicy:
                      default: WhenNeeded
                      description: '`WhenNeeded` keeps the object up to date. `Once` creates it when it
                        is missing, and never changes it.'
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
                      description: Whether the object is deleted or retained when its Tenant, or this
                        entry, is removed.
                    conflictPolicy:
                      default: Stuck
                      description: 'What to do when someone else owns the object or some of its fields:
                        `Stuck` reports the conflict, and `Force` takes ownership. Only for the patch
                        strategy `apply`.'
                      enum:
                      - Stuck
                      - Force
                      type: string
                    patchStrategy:
                      default: apply
                      description: 'How the object is updated: by server-side apply, a JSON merge patch,
                        or a full replacement.'
                      enum:
                      - apply
                      - merge
                      - replace
                      type: string
                    waitForReady:
                      default: true
                      description: If false, the object counts as ready as soon as it is applied.
                      type: boolean
                    timeoutSeconds:
                      default: 300
                      description: How many seconds the object may be unready. After that it counts as
                        failed until it is ready.
                      maximum: 3600
                      minimum: 1
                      type: integer
                    ignoreFields:
                      description: JSONPaths of fields that are set only at creation, such as `$.spec.replicas`.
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
                description: The name of the TenantRegistry, which must be in the same project.
                maxLength: 63
                minLength: 1
                type: string
            required:
            - registryId
            type: object
            description: The registry, and the objects to create for each of its active rows.
            x-kubernetes-validations:
            - rule: has(self.registryId) == has(oldSelf.registryId) && (!has(self.registryId) || self.registryId
                == oldSelf.registryId)
              message: registryId cannot be edited after creation
              fieldPath: .registryId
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
              observedGeneration:
                default: 0
                description: The `metadata.generation` that was last validated.
                type: integer
              totalTenants:
                default: 0
                description: The number of Tenants created from this template.
                type: integer
              readyTenants:
                default: 0
                description: The number of this template's Tenants that are `Ready`.
                type: integer
            type: object
            description: The template's state, written by the controller. While the template is not `Valid`,
              its Tenants are left unchanged.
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
