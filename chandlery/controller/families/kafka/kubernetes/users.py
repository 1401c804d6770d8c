"""A KafkaUser for each login, with its password, its grants and its quotas."""

from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import Json
from chandlery.controller.families.kafka.kubernetes import strimzi
from chandlery.controller.families.kafka.kubernetes.strimzi import USER
from chandlery.controller.families.kafka.operations import RESERVED_TOPICS
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.live import Live, name_of
from chandlery.controller.planes.kubernetes.site import Login, Site

QUOTAS = "quotas"
"""Among the wishes, by role."""

_READS = {"topic": ["Read", "Describe", "DescribeConfigs"], "group": ["Read", "Describe"]}
_GRANTS = {
    Access.READ_ONLY: {"topic": _READS["topic"]},
    Access.READ_WRITE: _READS
    | {"topic": [*_READS["topic"], "Write"], "transactionalId": ["Write", "Describe"]},
    # Not `Alter` on the cluster. Whoever may write ACLs can give themselves the brokers' settings.
    None: {"topic": ["All"], "group": ["All"], "transactionalId": ["All"], "cluster": ["Describe"]},
}
_CHANGES = ["Write", "Create", "Delete", "Alter", "AlterConfigs"]
# Strimzi removes the password and the grants, and reports when it has. Of a deletion it would not.
_NOTHING = {"authorization": {"type": "simple", "acls": []}}


def name_for(site: Site, username: str) -> str:
    """Strimzi names a login, and a Secret, after its object. A project's are in one namespace."""
    return f"{site.name_prefix}-user-{username}"


def manifests(site: Site) -> list[Json]:
    secret = f"{site.name}-passwords"
    logins = [] if site.tenants_blocked else site.logins
    barred = {*site.dropped_usernames, *(each.username for each in site.logins)}
    specs: dict[str, Json] = dict.fromkeys(sorted(barred), _NOTHING)
    specs |= {each.username: _spec(site, each, secret) for each in logins}
    return [
        objects.secret(site, secret, {_key(each): each.password for each in site.logins}),
        *(
            strimzi.of_the_cluster(site, USER, name_for(site, name), spec)
            for name, spec in specs.items()
        ),
    ]


def in_force(site: Site, live: Live) -> bool:
    wanted = (each for each in manifests(site) if each["kind"] == USER.kind)
    return all(strimzi.is_ready(live.get(USER, name_of(each))) for each in wanted)


def _key(login: Login) -> str:
    """A new password changes the spec, so that Strimzi takes it at once and its status tells."""
    return f"{login.username}-{objects.fingerprint(login.password)}"


def _spec(site: Site, login: Login, secret: str) -> Json:
    allowed = [
        {
            "type": "allow",
            "resource": {"type": type_} | ({} if type_ == "cluster" else {"name": "*"}),
            "operations": operations,
        }
        for type_, operations in _GRANTS[login.access].items()
    ]
    if login.access is Access.READ_ONLY:
        # In another's group it could commit offsets, and make that one skip records.
        own = {"type": "group", "name": name_for(site, login.username), "patternType": "prefix"}
        allowed.append({"type": "allow", "resource": own, "operations": _READS["group"]})
    denied = [
        {
            "type": "deny",
            "resource": {"type": "topic", "name": prefix, "patternType": "prefix"},
            "operations": _CHANGES,
        }
        for prefix in RESERVED_TOPICS
    ]
    password = {"valueFrom": objects.from_secret(secret, _key(login))}
    quotas = site.desired_state.get(QUOTAS, {}).get(login.role)
    return {
        "authentication": {"type": "scram-sha-512", "password": password},
        "authorization": {"type": "simple", "acls": allowed + denied},
    } | ({"quotas": quotas} if quotas else {})
