from runtime.families.mariadb.kubernetes.workload import MariaDbWorkload

WORKLOAD = MariaDbWorkload()
