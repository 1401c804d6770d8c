apiVersion: v1
kind: ServiceAccount
metadata:
  name: chandlery-controller
  namespace: chandlery-system
---
# The only writer of status. It does not hold `approve`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-controller
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, serviceoperations, servicebindings, servicecredentialpolicies, servicebackups, serviceofferings]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers, deletedservices, changefreezes]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedserviceclasses, managedserviceplans, connectivityclasses, servicefamilybundles, servicedataplanes]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources:
      - managedservices/status
      - serviceoperations/status
      - servicebindings/status
      - servicecredentialpolicies/status
      - servicebackups/status
      - managedserviceclasses/status
      - managedserviceplans/status
      - servicefamilybundles/status
      - servicedataplanes/status
      - serviceofferings/status
    verbs: [update]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices]
    verbs: [create, patch, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [servicebackups]
    verbs: [create, patch, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [serviceoperations]
    verbs: [create, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [servicebindings]
    verbs: [create, patch, delete]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers/status, deletedservices/status]
    verbs: [update]
  - apiGroups: [chandlery.internal]
    resources: [serviceusers]
    verbs: [patch]
  - apiGroups: [chandlery.internal]
    resources: [deletedservices]
    verbs: [create, patch, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [serviceofferings]
    verbs: [create, delete]
  - apiGroups: [chandlery.internal]
    resources: [clusterservicebrokers, clusterbrokerclasses, clusterbrokerplans, brokerpresets,
                servicebrokers, brokerclasses, brokerplans]
    verbs: [get, list, watch]
  - apiGroups: [chandlery.internal]
    resources: [clusterservicebrokers, servicebrokers]
    verbs: [patch]
  - apiGroups: [chandlery.internal]
    resources: [clusterbrokerclasses, clusterbrokerplans, brokerclasses, brokerplans]
    verbs: [create, update, delete]
  - apiGroups: [chandlery.internal]
    resources: [clusterservicebrokers/status, clusterbrokerclasses/status, clusterbrokerplans/status,
                servicebrokers/status, brokerclasses/status, brokerplans/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, patch, delete]
  # A bound ObjectBucketClaim names its bucket in a ConfigMap.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # To mount bindings into workloads. Admission limits this to project workloads that opt in.
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandlery-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandlery-controller}
subjects:
  - {kind: ServiceAccount, name: chandlery-controller, namespace: chandlery-system}
---
# The Lease for the controller's leader election.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandlery-controller
  namespace: chandlery-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandlery-controller
  namespace: chandlery-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandlery-controller}
subjects:
  - {kind: ServiceAccount, name: chandlery-controller, namespace: chandlery-system}
