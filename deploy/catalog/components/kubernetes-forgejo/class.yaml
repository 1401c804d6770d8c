apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: forgejo
spec:
  family: forgejo
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: forgejo
spec:
  revision: "1"
