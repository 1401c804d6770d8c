apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: clickhouse
spec:
  family: clickhouse
  revision: "1"
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: clickhouse
spec:
  revision: "1"
