from runtime.families.postgresql.kubernetes.workload import CloudNativePG

WORKLOAD = CloudNativePG()
