# What `chandlery up` installs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/data-plane
  - ../../components/shared-plans
  - ../../components/valkey
  - ../../components/mysql
  - ../../components/mariadb
  - ../../components/clickhouse
