"""The shell scripts in which MariaDB differs from MySQL."""

from functools import partial
from pathlib import Path

from chandlery.controller.families.mysql import scripts

script = partial(scripts.script, folder=Path(__file__).parent)
