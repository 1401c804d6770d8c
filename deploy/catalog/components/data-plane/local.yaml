apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceDataPlane
metadata:
  name: local
spec:
  driver: local
  families: [postgresql]
  storageRoles:
    database: local
    database-ha: local
