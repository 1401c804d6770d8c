# Lets tenants ask for a public load balancer, on a data plane that has them.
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
          allowPublicLoadBalancer: true
