"""The shell scripts in which MariaDB differs from MySQL."""

from functools import partial

from chandlery.controller.families.shared import scripts

read_script = partial(scripts.read_script, __package__)
