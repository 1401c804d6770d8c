from chandlery.controller.families.valkey.local.server import Valkey

SERVER = Valkey()
