# Bound to nobody here. A servicebinding.io controller, if the cluster has one, aggregates it by its label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-provisioned-services
  labels: {servicebinding.io/controller: "true"}
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices]
    verbs: [get, list, watch]
