# Bound cluster-wide. `approve` and `adopt` are our own verbs, which admission asks about.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-provider
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, clusterservicebrokers, servicebrokers, brokerclasses, brokerplans,
                changefreezes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedserviceclasses, managedserviceplans, connectivityclasses, servicefamilybundles, servicedataplanes]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [serviceoperations]
    verbs: [create, update, patch, approve]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices]
    verbs: [patch, adopt]
  - apiGroups: [chandlery.internal]
    resources: [clusterservicebrokers, brokerpresets, changefreezes]
    verbs: [create, update, patch, delete]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates]
    verbs: [get, list, watch]
---
# Bound cluster-wide. Sees every service's state, and no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-support
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, clusterservicebrokers, servicebrokers, brokerclasses, brokerplans,
                changefreezes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedserviceclasses, managedserviceplans, connectivityclasses, servicefamilybundles, servicedataplanes]
    verbs: [get, list, watch]
  - apiGroups: [operator.kubernetes-tenants.org]
    resources: [tenantregistries, tenanttemplates]
    verbs: [get, list, watch]
