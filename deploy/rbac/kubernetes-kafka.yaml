apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-kafka
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [kafka.strimzi.io]
    resources: [kafkas, kafkanodepools, kafkausers, kafkatopics, kafkarebalances]
    verbs: [get, list, create, patch, delete]
  # A node's restart is asked for by an annotation on its pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
