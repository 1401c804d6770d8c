from chandlery.controller.families.valkey.kubernetes.workload import Valkey

WORKLOAD = Valkey()
