"""Shell scripts. Jobs on Kubernetes run all, the local plane those that pack and unpack."""

from functools import cache
from pathlib import Path


@cache
def script(name: str) -> str:
    return (Path(__file__).parent / name).read_text()
