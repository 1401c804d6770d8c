from chandlery.controller.families.postgresql.kubernetes.workload import CloudNativePG

WORKLOAD = CloudNativePG()
