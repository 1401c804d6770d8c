apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceDataPlane
metadata:
  name: kubernetes
spec:
  driver: kubernetes
  families: [postgresql]
  storageRoles:
    database: standard
    database-ha: standard
