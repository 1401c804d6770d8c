from chandlery.controller.families.forgejo.kubernetes.workload import Forgejo

WORKLOAD = Forgejo()
