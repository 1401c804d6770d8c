from chandlery.controller.families.valkey.kubernetes.workload import ValkeyWorkload

WORKLOAD = ValkeyWorkload()
