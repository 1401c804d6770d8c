"""The shell scripts in which MariaDB differs from MySQL."""

from functools import partial
from pathlib import Path

from chandlery.controller.families.mysql import scripts

read_script = partial(scripts.read_script, folder=Path(__file__).parent)
