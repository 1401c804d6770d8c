apiVersion: services.kube-dc.com/v1alpha1
kind: ConnectivityClass
metadata:
  name: tenant-native
spec:
  description: Reachable only from inside the data plane, with no public address.
