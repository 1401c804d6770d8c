from chandlery.controller.families.mariadb.kubernetes.workload import MariaDbWorkload

WORKLOAD = MariaDbWorkload()
