from runtime.families.valkey.kubernetes.workload import Valkey

WORKLOAD = Valkey()
