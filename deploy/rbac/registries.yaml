# The kinds that registries may write in any project, beyond a developer's. It aggregates every
# ClusterRole with this label, such as the one in deploy/registry.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-registry-grants
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {chandlery.internal/aggregate-to-registries: "true"}
---
# The controller writes Tenants as itself, and their objects only as a project's account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-registry-controller
rules:
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates, tenants]
    verbs: [get, list, watch]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates]
    verbs: [patch]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenants]
    verbs: [create, patch, delete]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries/status, tenanttemplates/status, tenants/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, impersonate]
    resourceNames: [chandlery-registry]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [bind]
    resourceNames: [chandlery-developer, chandlery-registry-grants]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandlery-registry-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandlery-registry-controller}
subjects:
  - {kind: ServiceAccount, name: chandlery-controller, namespace: chandlery-system}
