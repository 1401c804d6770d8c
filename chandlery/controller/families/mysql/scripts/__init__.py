"""MySQL's shell scripts. Kubernetes Jobs run them all; the local plane only packs and unpacks."""

from functools import partial

from chandlery.controller.families.shared import scripts

read_script = partial(scripts.read_script, __package__)
