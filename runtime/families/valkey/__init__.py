from runtime.families.valkey.server import Valkey

SERVER = Valkey()
