from runtime.families.mariadb.server import MariaDb

SERVER = MariaDb()
