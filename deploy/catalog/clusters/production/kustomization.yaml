# A cluster that runs engines under their operators. Keep the families that you want, here and in
# operators/. Every plan starts unpublished: publish each once `chandlery catalog qualify` passes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/kubernetes-plane
  - ../../components/kubernetes-postgresql
  - ../../components/kubernetes-mariadb
  - ../../components/kubernetes-mysql
  - ../../components/kubernetes-clickhouse
  - ../../components/kubernetes-valkey
  - ../../components/kubernetes-kafka
  - ../../components/kubernetes-forgejo
  # - ../../components/expose-loadbalancer
  # - ../../components/expose-gateway
patches:
  - target: {kind: ServiceDataPlane}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ServiceDataPlane
      metadata: {name: any}
      spec:
        # Your StorageClasses.
        storageRoles: {database: standard, database-ha: standard}
        kubernetes:
          backupStore: {endpoint: "https://s3.example.com", bucket: chandlery-backups, secretName: backup-store}
          prometheusUrl: http://prometheus-operated.monitoring.svc:9090
          monitoringNamespace: monitoring
          # gateway: {name: databases, namespace: gateway}
          # loadBalancers: true
  # To publish a plan:
  # - target: {kind: ManagedServicePlan, name: postgresql-development}
  #   patch: |-
  #     - {op: replace, path: /metadata/annotations/services.kube-dc.com~1console, value: enabled}
