# Each Valkey service has an account with which its pods report their roles on themselves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-valkey
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, create, patch, delete]
  # Only what it holds can it grant.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
