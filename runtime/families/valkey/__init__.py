from runtime.families.valkey import marker
from runtime.families.valkey.server import Valkey

SERVER = Valkey()

__all__ = ["SERVER", "marker"]
