apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: mysql
spec:
  family: mysql
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: mysql
spec:
  revision: "1"
