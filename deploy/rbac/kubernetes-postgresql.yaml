apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-postgresql
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters, poolers, backups, scheduledbackups]
    verbs: [get, list, create, patch, delete]
  # A switchover is requested through the Cluster's status.
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters/status]
    verbs: [patch]
  - apiGroups: [barmancloud.cnpg.io]
    resources: [objectstores]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [tlsroutes]
    verbs: [get, list, create, patch, delete]
