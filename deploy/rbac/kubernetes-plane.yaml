# What the controller needs to run engines in the cluster. A role for each operator adds to it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {chandlery.internal/aggregate-to-engines: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandlery-engines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandlery-engines}
subjects:
  - {kind: ServiceAccount, name: chandlery-controller, namespace: chandlery-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-engines-built-in
  labels: {chandlery.internal/aggregate-to-engines: "true"}
rules:
  - apiGroups: [""]
    resources: [services, configmaps, persistentvolumeclaims]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [pods, pods/log]
    verbs: [get, list]
  # A pod that never becomes ready is not replaced by its StatefulSet or operator.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
