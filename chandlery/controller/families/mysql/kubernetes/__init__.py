from chandlery.controller.families.mysql.kubernetes.workload import MySqlWorkload

WORKLOAD = MySqlWorkload()
