from runtime.families.forgejo.kubernetes.workload import Forgejo

WORKLOAD = Forgejo()
