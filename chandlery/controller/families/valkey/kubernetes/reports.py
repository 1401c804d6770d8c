"""Each pod says on itself what its server does, since the controller never connects to one."""

import re
from dataclasses import dataclass

from chandlery.adapters.kube.builtin import ROLE, ROLE_BINDING, SERVICE_ACCOUNT, labels_of
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json
from chandlery.contract.names import OWN_GROUP
from chandlery.controller.planes.kubernetes.live import holds, name_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.stateful import pod_names

ROLE_LABEL, REPORT_KEY = f"{OWN_GROUP}/role", f"{OWN_GROUP}/report"
PRIMARY, REPLICA = "primary", "replica"
# The API server would refuse a status with a larger number.
_LAG = re.compile("[0-9]{1,18}")
_STATES = {PRIMARY: "serving", REPLICA: "streaming"}


@dataclass(frozen=True)
class Report:
    member: Member
    logins_hash: str = ""
    settings_hash: str = ""
    failover_ready: bool = False
    """Its Sentinel knows every other, and every replica."""
    at_connection_limit: bool = False


def report_of(pod: Json) -> Report:
    name, role = name_of(pod), labels_of(pod).get(ROLE_LABEL, "")
    match pod["metadata"].get("annotations", {}).get(REPORT_KEY, "").split():
        case [_, logins, settings, armed, lag, *full] if role in _STATES and holds(pod, "Ready"):
            behind = int(lag) if role == REPLICA and _LAG.fullmatch(lag) else None
            member = Member(name=name, role=role, ready=True, state=_STATES[role], lag_bytes=behind)
            return Report(member, logins, settings, armed == "yes", full == ["yes"])
    role = REPLICA if role != PRIMARY else role
    return Report(Member(name=name, role=role, ready=False, state="starting"))


def rights(site: Site) -> list[Json]:
    """An account that can change this engine's pods, and nothing else."""
    rule = {
        "apiGroups": [""],
        "resources": ["pods"],
        "resourceNames": pod_names(site),
        "verbs": ["patch"],
    }
    account = {"kind": SERVICE_ACCOUNT.kind, "name": site.name, "namespace": site.namespace}
    role = {"apiGroup": ROLE.group, "kind": ROLE.kind, "name": site.name}
    return [
        site.build_manifest(SERVICE_ACCOUNT, site.name, automountServiceAccountToken=False),
        site.build_manifest(ROLE, site.name, rules=[rule]),
        site.build_manifest(ROLE_BINDING, site.name, roleRef=role, subjects=[account]),
    ]
