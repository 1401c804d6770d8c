"""A KafkaUser for each login, with its password, its grants and its quotas."""

from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.controller.families.kafka.kubernetes import strimzi
from chandlery.controller.families.kafka.kubernetes.strimzi import USER
from chandlery.controller.families.kafka.operations import RESERVED_TOPIC_PREFIXES
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceLogin, InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, name_of

QUOTAS_KEY = "quotas"
"""The desired state's key for quotas by role."""

_READ_OPERATIONS = {"topic": ["Read", "Describe", "DescribeConfigs"], "group": ["Read", "Describe"]}
_GRANTS = {
    UserAccess.READ_ONLY: {"topic": _READ_OPERATIONS["topic"]},
    UserAccess.READ_WRITE: _READ_OPERATIONS
    | {"topic": [*_READ_OPERATIONS["topic"], "Write"], "transactionalId": ["Write", "Describe"]},
    # Not `Alter` on the cluster. Whoever may write ACLs can give themselves the brokers' settings.
    None: {"topic": ["All"], "group": ["All"], "transactionalId": ["All"], "cluster": ["Describe"]},
}
_WRITE_OPERATIONS = ["Write", "Create", "Delete", "Alter", "AlterConfigs"]
# Strimzi removes the password and the grants, and reports when it has. Of a deletion it would not.
_REVOKED_SPEC = {"authorization": {"type": "simple", "acls": []}}


def object_name(instance: InstanceSpec, username: str) -> str:
    """Returns a KafkaUser's name, prefixed since Strimzi names the login and a Secret after it."""
    return f"{instance.name_prefix}-user-{username}"


def build_manifests(instance: InstanceSpec) -> list[Json]:
    secret = f"{instance.name}-passwords"
    logins = [] if instance.tenants_blocked else instance.logins
    barred = {*instance.dropped_usernames, *(login.username for login in instance.logins)}
    specs: dict[str, Json] = dict.fromkeys(sorted(barred), _REVOKED_SPEC)
    specs |= {login.username: _build_spec(instance, login, secret) for login in logins}
    passwords = {_password_key(login): login.password for login in instance.logins}
    return [
        objects.build_secret(instance, secret, passwords),
        *(
            strimzi.build_manifest(instance, USER, object_name(instance, name), spec)
            for name, spec in specs.items()
        ),
    ]


def are_ready(instance: InstanceSpec, live: LiveObjects) -> bool:
    wanted = (item for item in build_manifests(instance) if item["kind"] == USER.kind)
    return all(strimzi.is_ready(live.get(USER, name_of(user))) for user in wanted)


def _password_key(login: InstanceLogin) -> str:
    """Returns a key that changes with the password, so Strimzi applies and reports it at once."""
    return f"{login.username}-{objects.fingerprint(login.password)}"


def _build_spec(instance: InstanceSpec, login: InstanceLogin, secret: str) -> Json:
    allowed = [
        {
            "type": "allow",
            "resource": {"type": type_} | ({} if type_ == "cluster" else {"name": "*"}),
            "operations": operations,
        }
        for type_, operations in _GRANTS[login.access].items()
    ]
    if login.access is UserAccess.READ_ONLY:
        # In another's group it could commit offsets, and make that one skip records.
        name = object_name(instance, login.username)
        group = {"type": "group", "name": name, "patternType": "prefix"}
        allowed += [{"type": "allow", "resource": group, "operations": _READ_OPERATIONS["group"]}]
    denied = [
        {
            "type": "deny",
            "resource": {"type": "topic", "name": prefix, "patternType": "prefix"},
            "operations": _WRITE_OPERATIONS,
        }
        for prefix in RESERVED_TOPIC_PREFIXES
    ]
    password = {"valueFrom": objects.secret_key_ref(secret, _password_key(login))}
    quotas = instance.desired_state.get(QUOTAS_KEY, {}).get(login.role)
    return {
        "authentication": {"type": "scram-sha-512", "password": password},
        "authorization": {"type": "simple", "acls": allowed + denied},
    } | ({"quotas": quotas} if quotas else {})
