# The standard plans, as MySQL Operator runs them. List it after kubernetes-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../mysql
patches:
  - target: {kind: ManagedServicePlan, name: mysql-.*}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ManagedServicePlan
      metadata:
        name: any
        annotations: {services.kube-dc.com/console: disabled}
      spec:
        revision: kubernetes-1
        capacity: {storageAllocationMode: Volume}
        engineVersion: 8.4.10
        operations:
          allowed: [Backup, RestoreToNew, RotateCredentials]
          autoApprove: [Backup, RestoreToNew, RotateCredentials]
