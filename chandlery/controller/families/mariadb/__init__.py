from chandlery.controller.families.mariadb.local.server import MariaDbServer

SERVER = MariaDbServer()
