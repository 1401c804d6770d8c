from runtime.families.mysql.kubernetes.workload import MySqlWorkload

WORKLOAD = MySqlWorkload()
