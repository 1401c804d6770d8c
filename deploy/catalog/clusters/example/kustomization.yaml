# Copy this folder for each of your clusters, and choose its components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/data-plane
  - ../../components/shared-plans
  # - ../../components/valkey
  # - ../../components/mysql
  # - ../../components/mariadb
  # - ../../components/clickhouse
  # - ../../components/expose-loadbalancer
  # - ../../components/expose-gateway
patches:
  - target: {kind: ServiceDataPlane, name: local}
    patch: |-
      - op: add
        path: /spec/storageBudgets
        value: {local: 2Ti}
  # What differs on this cluster, such as prices, may have a revision of its own:
  # - target: {kind: ManagedServicePlan}
  #   patch: |-
  #     - op: replace
  #       path: /spec/revision
  #       value: example-1
  #     - op: add
  #       path: /spec/pricing
  #       value:
  #         currency: EUR
  #         rates: {cpu-hours: "0.02", memory-gib-hours: "0.005", storage-gib-hours: "0.0002"}
