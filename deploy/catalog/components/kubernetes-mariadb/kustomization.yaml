# The standard plans, as mariadb-operator runs them. List it after kubernetes-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../mariadb
patches:
  - target: {kind: ManagedServicePlan, name: mariadb-.*}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ManagedServicePlan
      metadata:
        name: any
        annotations: {services.kube-dc.com/console: disabled}
      spec:
        revision: kubernetes-1
        capacity: {storageAllocationMode: Volume}
        engineVersion: 11.8.8
