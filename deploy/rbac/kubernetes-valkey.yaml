# Each Valkey service has a ServiceAccount with which its pods record their roles on their Pod objects.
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
  # RBAC lets the controller grant only the rights that it has itself.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
