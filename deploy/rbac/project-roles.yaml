# Bound in one project. The admission policies narrow what these verbs allow.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-admin
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings]
    verbs: [create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
---
# The same rights as an admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-developer
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings]
    verbs: [create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
---
# Sees everything in the project, credentials too, and changes nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-project-manager
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
---
# Sees the project's services, but no credential.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-user
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
