from chandlery.controller.families.forgejo.kubernetes.workload import ForgejoWorkload

WORKLOAD = ForgejoWorkload()
