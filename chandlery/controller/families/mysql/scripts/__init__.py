"""Shell scripts. Jobs on Kubernetes run all, the local plane those that pack and unpack."""

from functools import partial

from chandlery.controller.families.shared import scripts

read_script = partial(scripts.read_script, __package__)
