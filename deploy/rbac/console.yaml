apiVersion: v1
kind: ServiceAccount
metadata:
  name: chandlery-console
  namespace: chandlery-system
---
# By itself the console writes none of our kinds, approves nothing and reads no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-console
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, changefreezes]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [clusterservicebrokers, clusterbrokerclasses, clusterbrokerplans, brokerpresets,
                servicebrokers, brokerclasses, brokerplans]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedserviceclasses, managedserviceplans, connectivityclasses, servicefamilybundles, servicedataplanes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, clusterrolebindings]
    verbs: [get, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [bind]
    resourceNames:
      - chandlery-admin
      - chandlery-developer
      - chandlery-project-manager
      - chandlery-user
      - chandlery-provider
      - chandlery-support
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates, tenants]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandlery-console
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandlery-console}
subjects:
  - {kind: ServiceAccount, name: chandlery-console, namespace: chandlery-system}
---
# The Lease of the active mirror. The controller's Lease says where to ask for metrics and logs.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandlery-console
  namespace: chandlery-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [update]
    resourceNames: [chandlery-mirror]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandlery-console
  namespace: chandlery-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandlery-console}
subjects:
  - {kind: ServiceAccount, name: chandlery-console, namespace: chandlery-system}
---
# The console acts as the person who is signed in, and can impersonate nobody else.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandlery-console
  namespace: chandlery-users
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, create, patch, delete, impersonate]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandlery-console
  namespace: chandlery-users
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandlery-console}
subjects:
  - {kind: ServiceAccount, name: chandlery-console, namespace: chandlery-system}
