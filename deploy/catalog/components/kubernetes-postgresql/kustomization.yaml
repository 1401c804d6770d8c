# The standard plans, as CloudNativePG runs them. List it after kubernetes-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../shared-plans
patches:
  - target: {kind: ManagedServicePlan, name: postgresql-.*}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ManagedServicePlan
      metadata:
        name: any
        annotations: {services.kube-dc.com/console: disabled}
      spec:
        revision: kubernetes-1
        allowedImages:
          - ghcr.io/cloudnative-pg/postgresql:17.9-standard-trixie
          - ghcr.io/cloudnative-pg/postgresql:17.10-standard-trixie
          - ghcr.io/cloudnative-pg/postgresql:18.4-standard-trixie
        capacity: {storageAllocationMode: Volume}
        credentials: {allowExistingUsers: false}
