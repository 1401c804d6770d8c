# The standard plans, as the Altinity operator runs them. List it after kubernetes-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../clickhouse
patches:
  - target: {kind: ManagedServicePlan, name: clickhouse-.*}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ManagedServicePlan
      metadata:
        name: any
        annotations: {services.kube-dc.com/console: disabled}
      spec:
        revision: kubernetes-1
        capacity: {storageAllocationMode: Volume}
  - target: {kind: ManagedServicePlan, name: clickhouse-development}
    patch: |-
      - {op: replace, path: /spec/operations/allowed, value: [Backup, RestoreToNew, RotateCredentials, UpdateParameters]}
      - {op: replace, path: /spec/operations/autoApprove, value: [Backup, RestoreToNew, RotateCredentials, UpdateParameters]}
  - target: {kind: ManagedServicePlan, name: clickhouse-production}
    patch: |-
      - {op: add, path: /spec/topology/maxQueryNodes, value: 2}
