# Bound in one project. The admission policies narrow what these verbs allow.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-admin
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, servicebrokers, brokerclasses, brokerplans]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies]
    verbs: [create, update, patch, delete]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers]
    verbs: [create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [chandlery.internal]
    resources: [deletedservices]
    verbs: [update, patch]
  - apiGroups: [chandlery.internal]
    resources: [servicebrokers]
    verbs: [create, update, patch, delete]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates, tenants]
    verbs: [get, list, watch]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates]
    verbs: [create, update, patch, delete]
---
# An admin's rights, except for brokers, registries and purging what deleted services have left.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-developer
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, servicebrokers, brokerclasses, brokerplans]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies]
    verbs: [create, update, patch, delete]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers]
    verbs: [create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates, tenants]
    verbs: [get, list, watch]
---
# Sees everything in the project, credentials too, and changes only existing rotation policies.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-project-manager
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, servicebrokers, brokerclasses, brokerplans]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [servicecredentialpolicies]
    verbs: [update, patch]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates, tenants]
    verbs: [get, list, watch]
---
# Sees the project's services, but no credential.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-user
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, servicebrokers, brokerclasses, brokerplans]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  # Not Tenants, which hold their rows' values, and those may be secret.
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates]
    verbs: [get, list, watch]
