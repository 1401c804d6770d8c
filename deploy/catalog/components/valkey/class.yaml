apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: valkey
spec:
  family: valkey
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: valkey-ha
spec:
  family: valkey
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: valkey
spec:
  revision: "1"
