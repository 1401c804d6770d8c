"""Shell scripts. Jobs on Kubernetes run all, the local plane those that pack and unpack."""

from functools import cache
from pathlib import Path


@cache
def read_script(name: str, folder: Path = Path(__file__).parent) -> str:
    return (folder / name).read_text()
