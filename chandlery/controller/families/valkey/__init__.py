from chandlery.controller.families.valkey.local.server import ValkeyServer

SERVER = ValkeyServer()
