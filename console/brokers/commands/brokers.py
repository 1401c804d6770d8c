"""Changes to brokers. No credential goes into the audit record."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from chandlery.adapters.kube.repository import Changed
from chandlery.contract.errors import Refused, refuse_if_any
from chandlery.contract.kinds import ClusterServiceBroker, ServiceBroker
from chandlery.contract.kinds.broker import Broker, BrokerSpec
from chandlery.contract.meta import Json
from chandlery.contract.names import MOST_OWN_BROKERS, digest
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import refused
from chandlery.core.audit.record import Entry, audited
from console.brokers.commands import credentials
from console.brokers.queries import service_count
from console.brokers.scope import Scope
from console.brokers.settings import Method, Settings, spec_for
from services.commands import writes
from services.commands.locks import project_lock


def register(actor: Actor, namespace: str, name: str, settings: Settings, request_key: str) -> None:
    scope = Scope.for_change(actor, namespace)
    with (
        audited(actor.origin, "broker.create", namespace, name[:253]) as entry,
        project_lock(namespace),
    ):
        if not scope.allows_brokers:
            message = "The provider has not allowed this project brokers of its own."
            raise refused(Reason.BROKER_NOT_ALLOWED, message)
        secret, problems = credentials.new_name(name), writes.name_problems(name)
        try:
            spec = spec_for(settings, scope.project, secret)
        except Refused as refusal:
            raise Refused(*problems, *refusal.problems) from None
        refuse_if_any(problems)
        _check_room(scope, name)
        entry.record_change({}, _shown(spec))
        kind = ServiceBroker if scope.project else ClusterServiceBroker
        wanted = kind(metadata=writes.metadata_for(actor, namespace, name, request_key), spec=spec)
        values = credentials.secret_values(scope, settings, spec)
        with credentials.secrets_of(actor, entry, scope).create_provisionally(secret, values):
            writes.create_once(actor, entry, wanted, "broker", varying=["authInfo"])


def edit(actor: Actor, namespace: str, name: str, settings: Settings, seen: str) -> None:
    """`seen` is the `version_of` the broker that the person was shown."""
    with _changing(actor, namespace, name, "broker.edit") as (scope, broker, entry):
        given = settings.credentials
        secret = credentials.new_name(name) if given else broker.secret_name
        spec = spec_for(settings, scope.project, secret, broker.spec)
        if spec == broker.spec:
            entry.detail["repeated"] = True
            return
        writes.check_version(broker, seen)
        replaced = {"credentials": "replaced"} if given else {}
        entry.record_change(_shown(broker.spec), _shown(spec) | replaced)
        secrets = credentials.secrets_of(actor, entry, scope)
        values = credentials.secret_values(scope, settings, spec)
        with secrets.create_provisionally(secret, values) if given else nullcontext():
            writes.replace_spec(actor, entry, broker, spec.to_json())
        if given and credentials.is_console_made(broker):
            secrets.delete_if_unused(broker.secret_name)


def relist(actor: Actor, namespace: str, name: str) -> None:
    with _changing(actor, namespace, name, "broker.relist") as (_, broker, entry):
        raised = {"relistRequests": broker.spec.relist_requests + 1}
        writes.replace_spec(actor, entry, broker, broker.spec.to_json() | raised)


def remove(actor: Actor, namespace: str, name: str, uid: str, typed: str) -> None:
    with _changing(actor, namespace, name, "broker.delete") as (scope, broker, entry):
        if count := service_count(broker):
            remedy = "1 service. Delete it" if count == 1 else f"{count} services. Delete them"
            raise refused(Reason.INVALID_INPUT, f"{name} runs {remedy} first.")
        writes.check_removal(broker, uid, typed)
        entry.record_change(_shown(broker.spec), {})
        writes.delete(actor, entry, broker)
        if credentials.is_console_made(broker):
            credentials.secrets_of(actor, entry, scope, broker.uid).delete_if_unused(
                broker.secret_name
            )


@contextmanager
def _changing(
    actor: Actor, namespace: str, name: str, action: str
) -> Iterator[tuple[Scope, Broker, Entry]]:
    scope = Scope.for_change(actor, namespace)
    broker = scope.get_broker(name)
    with audited(actor.origin, action, namespace, name) as entry:
        entry.uid = broker.uid
        if broker.deleting:
            raise refused(Changed.reason, f"{name} is being removed.")
        yield scope, broker, entry


def _check_room(scope: Scope, name: str) -> None:
    if scope.project:
        others = [each for each in credentials.stored_brokers(scope) if each.name != name]
        if len(others) >= MOST_OWN_BROKERS:
            message = f"A project has at most {MOST_OWN_BROKERS} brokers. Remove one first."
            raise refused(Reason.INVALID_INPUT, message)


def _shown(spec: BrokerSpec) -> Json:
    hidden = ("authInfo", "relistRequests", "caBundle")
    shown = {key: value for key, value in spec.to_json().items() if key not in hidden}
    bundle = {"caBundle": f"sha256:{digest(spec.ca_bundle, 16)}"} if spec.ca_bundle else {}
    return shown | {"signIn": Method.from_spec(spec).value} | bundle
