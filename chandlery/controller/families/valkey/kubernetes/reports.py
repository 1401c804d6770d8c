"""Parses the status that each pod puts in its annotation. The controller never connects to it."""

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


def build_rbac(instance: InstanceSpec) -> list[Json]:
    """Builds a ServiceAccount that may only patch this engine's pods."""
    rule = {
        "apiGroups": [""],
        "resources": ["pods"],
        "resourceNames": pod_names(instance),
        "verbs": ["patch"],
    }
    account = {"kind": SERVICE_ACCOUNT.kind, "name": instance.name, "namespace": instance.namespace}
    role = {"apiGroup": ROLE.group, "kind": ROLE.kind, "name": instance.name}
    return [
        instance.build_manifest(SERVICE_ACCOUNT, instance.name, automountServiceAccountToken=False),
        instance.build_manifest(ROLE, instance.name, rules=[rule]),
        instance.build_manifest(ROLE_BINDING, instance.name, roleRef=role, subjects=[account]),
    ]
