"""Each pod says on itself what its server does, since the controller never connects to one."""

import re
from dataclasses import dataclass

from chandlery.adapters.kube.builtin import ROLE, ROLE_BINDING, SERVICE_ACCOUNT, get_labels
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json
from chandlery.contract.names import INTERNAL_GROUP
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import is_condition_true, name_of
from chandlery.controller.planes.kubernetes.stateful import pod_names

ROLE_LABEL, REPORT_ANNOTATION = f"{INTERNAL_GROUP}/role", f"{INTERNAL_GROUP}/report"
PRIMARY, REPLICA = "primary", "replica"
# The API server would refuse a status with a larger number.
_LAG_PATTERN = re.compile("[0-9]{1,18}")
_STATE_BY_ROLE = {PRIMARY: "serving", REPLICA: "streaming"}


@dataclass(frozen=True)
class ValkeyPodReport:
    member: Member
    logins_hash: str = ""
    settings_hash: str = ""
    failover_ready: bool = False
    """Its Sentinel knows every other, and every replica."""
    at_connection_limit: bool = False


def parse_report(pod: Json) -> ValkeyPodReport:
    name, role = name_of(pod), get_labels(pod).get(ROLE_LABEL, "")
    match pod["metadata"].get("annotations", {}).get(REPORT_ANNOTATION, "").split():
        case [_, logins, settings, armed, lag, *full] if (
            role in _STATE_BY_ROLE and is_condition_true(pod, "Ready")
        ):
            behind = int(lag) if role == REPLICA and _LAG_PATTERN.fullmatch(lag) else None
            member = Member(
                name=name, role=role, ready=True, state=_STATE_BY_ROLE[role], lag_bytes=behind
            )
            return ValkeyPodReport(member, logins, settings, armed == "yes", full == ["yes"])
    role = REPLICA if role != PRIMARY else role
    return ValkeyPodReport(Member(name=name, role=role, ready=False, state="starting"))


def build_rbac(site: InstanceSpec) -> list[Json]:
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
