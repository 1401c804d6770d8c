apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: postgresql
spec:
  family: postgresql
  revision: "1"
  # To hold new services back whenever an upgrade of Chandlery changes the family, add:
  # blueprint: {expectedDigest: <what `chandlery catalog digest postgresql` prints>}
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: postgresql
spec:
  revision: "1"
