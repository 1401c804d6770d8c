apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-mysql
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [mysql.oracle.com]
    resources: [innodbclusters]
    verbs: [get, list, create, patch, delete]
