apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-mariadb
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [k8s.mariadb.com]
    resources: [mariadbs, users, grants]
    verbs: [get, list, create, patch, delete]
