# Lets tenants ask for a host name on your TLS gateway, on a data plane that has one.
# List it after shared-plans, and give the plans a new revision on that cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ManagedServicePlan, name: postgresql-.*}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ManagedServicePlan
      metadata: {name: any}
      spec:
        exposure:
          gateway: {listener: databases, port: 5432, dnsSuffix: db.example.com}
