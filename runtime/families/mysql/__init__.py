from runtime.families.mysql.server import MySql

SERVER = MySql()
