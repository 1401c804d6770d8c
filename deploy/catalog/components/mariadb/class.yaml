apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: mariadb
spec:
  family: mariadb
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: mariadb
spec:
  revision: "1"
