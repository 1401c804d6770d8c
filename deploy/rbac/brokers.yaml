# Everyone may read the catalogs of the provider's brokers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandlery-marketplace
rules:
  - apiGroups: [chandlery.internal]
    resources: [clusterbrokerclasses, clusterbrokerplans, brokerpresets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandlery-marketplace
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandlery-marketplace}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:chandlery-users"}
---
# The provider role is cluster-wide, so it grants nothing on Secrets. This Role covers one namespace,
# and admission limits it to providers. Neither verb reveals a Secret's data.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandlery-broker-credentials
  namespace: chandlery-brokers
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandlery-broker-credentials
  namespace: chandlery-brokers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandlery-broker-credentials}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:chandlery-users"}
