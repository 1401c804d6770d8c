from chandlery.controller.families.mariadb.local.server import MariaDb

SERVER = MariaDb()
