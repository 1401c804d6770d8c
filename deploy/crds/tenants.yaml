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
              uid:
                description: The ID of the registry's row that this Tenant was created for.
                type: string
              templateRef:
                description: The TenantTemplate's name. The entries here have their names, labels and
                  annotations already rendered. Their bodies are rendered when they are applied.
                type: string
              registryId:
                type: string
                description: The TenantRegistry's name.
            required:
            - uid
            - templateRef
            type: object
            description: The objects that the Tenant should have, written by the controller.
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
                description: The `metadata.generation` that was last applied.
                type: integer
              desiredResources:
                default: 0
                description: The number of objects that the Tenant should have.
                type: integer
              readyResources:
                default: 0
                description: The number of the Tenant's objects that are ready.
                type: integer
              failedResources:
                default: 0
                description: The number of the Tenant's objects that have failed or are in conflict.
                type: integer
              appliedResources:
                description: The objects that have been applied, each as `Kind/namespace/name@id`.
                items:
                  type: string
                type: array
              resources:
                description: The state of each object, in the order of applying. Includes objects being
                  removed.
                items:
                  properties:
                    id:
                      description: The `id` of the template entry that defines the object.
                      type: string
                    apiVersion:
                      description: The object's API version.
                      type: string
                    kind:
                      description: The object's kind.
                      type: string
                    namespace:
                      description: The object's namespace. Empty for a cluster-scoped kind.
                      type: string
                    name:
                      description: The object's name. Empty if its entry could not be rendered.
                      type: string
                    deletionPolicy:
                      enum:
                      - Delete
                      - Retain
                      type: string
                      description: Whether the object is deleted or retained when its Tenant or its entry
                        is removed.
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
                      description: The object's state.
                    message:
                      description: Why the object is in its current state.
                      type: string
                    applied:
                      default: false
                      description: Whether the object has been written to the API server.
                      type: boolean
                    since:
                      format: date-time
                      type: string
                      description: When the object became unready, or started failing.
                  required:
                  - id
                  - apiVersion
                  - kind
                  - deletionPolicy
                  type: object
                type: array
            type: object
            description: The state of the Tenant's objects, written by the controller.
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
