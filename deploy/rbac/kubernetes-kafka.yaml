apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-kafka
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [kafka.strimzi.io]
    resources: [kafkas, kafkanodepools, kafkausers, kafkatopics, kafkarebalances]
    verbs: [get, list, create, patch, delete]
  # Annotating a pod asks Strimzi to restart that node.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
