"""Changes to brokers. No credential goes into the audit record."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from chandlery.contract.kinds import ClusterServiceBroker, ServiceBroker
from chandlery.contract.kinds.broker import Broker, BrokerSpec
from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_PROJECT_BROKERS, digest
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.resources import writes
from console.brokers.commands import credentials
from console.brokers.queries import count_broker_services
from console.brokers.scope import BrokerScope
from console.brokers.specs import BrokerAuthMethod, BrokerInput, build_broker_spec
from services.commands.locks import project_lock


def register(
    actor: Actor, namespace: str, name: str, settings: BrokerInput, request_key: str
) -> None:
    scope = BrokerScope.for_change(actor, namespace)
    with (
        audit_action(actor.origin, "broker.create", namespace, name[:253]) as entry,
        project_lock(namespace),
    ):
        if not scope.allows_brokers:
            message = "The provider has not allowed this project brokers of its own."
            raise form_refusal(Reason.BROKER_NOT_ALLOWED, message)
        secret = credentials.generate_secret_name(name)
        with writes.check_name_too(name):
            spec = build_broker_spec(settings, scope.project, secret)
        _check_broker_limit(actor, scope, name)
        entry.record_change({}, _audit_fields(spec))
        kind = ServiceBroker if scope.project else ClusterServiceBroker
        metadata = writes.build_request_metadata(actor, namespace, name, request_key)
        broker = kind(metadata=metadata, spec=spec)
        values = credentials.build_secret_data(scope, settings, spec)
        secrets = credentials.get_secret_manager(actor, entry, scope)
        with secrets.create_provisionally(secret, values):
            writes.create_from_form(actor, entry, broker, "broker", varying=["authInfo"])


def edit(actor: Actor, namespace: str, name: str, settings: BrokerInput, version: str) -> None:
    """Edits a broker. `version` is the `spec_version` that the user was shown."""
    with _audited_change(actor, namespace, name, "broker.edit") as (scope, broker, entry):
        new_credentials = settings.credentials
        secret = credentials.generate_secret_name(name) if new_credentials else broker.secret_name
        spec = build_broker_spec(settings, scope.project, secret, broker.spec)
        if spec == broker.spec:
            entry.record_repeat(broker.uid)
            return
        writes.check_version(broker, version)
        replaced = {"credentials": "replaced"} if new_credentials else {}
        entry.record_change(_audit_fields(broker.spec), _audit_fields(spec) | replaced)
        secrets = credentials.get_secret_manager(actor, entry, scope)
        values = credentials.build_secret_data(scope, settings, spec)
        with secrets.create_provisionally(secret, values) if new_credentials else nullcontext():
            writes.replace_spec(actor, entry, broker, spec.to_json())
        if new_credentials and credentials.has_console_managed_secret(broker):
            secrets.delete_if_unused(broker.secret_name)


def relist(actor: Actor, namespace: str, name: str) -> None:
    with _audited_change(actor, namespace, name, "broker.relist") as (_, broker, entry):
        raised = {"relistRequests": broker.spec.relist_requests + 1}
        writes.replace_spec(actor, entry, broker, broker.spec.to_json() | raised)


def remove(actor: Actor, namespace: str, name: str, uid: str, typed: str) -> None:
    with _audited_change(actor, namespace, name, "broker.delete") as (scope, broker, entry):
        if count := count_broker_services(broker):
            remedy = "1 service. Delete it" if count == 1 else f"{count} services. Delete them"
            raise form_refusal(Reason.INVALID_INPUT, f"{name} runs {remedy} first.")
        writes.check_removal(broker, uid, typed)
        entry.record_change(_audit_fields(broker.spec), {})
        writes.delete_resource(actor, entry, broker)
        if credentials.has_console_managed_secret(broker):
            secrets = credentials.get_secret_manager(actor, entry, scope, broker.uid)
            secrets.delete_if_unused(broker.secret_name)


@contextmanager
def _audited_change(
    actor: Actor, namespace: str, name: str, action: str
) -> Iterator[tuple[BrokerScope, Broker, AuditEntry]]:
    scope = BrokerScope.for_change(actor, namespace)
    broker = scope.get_broker(name)
    with writes.audit_change(actor, action, broker) as entry:
        yield scope, broker, entry


def _check_broker_limit(actor: Actor, scope: BrokerScope, name: str) -> None:
    if scope.project:
        others = [other for other in credentials.fetch_brokers(actor, scope) if other.name != name]
        if len(others) >= MAX_PROJECT_BROKERS:
            message = f"A project has at most {MAX_PROJECT_BROKERS} brokers. Remove one first."
            raise form_refusal(Reason.INVALID_INPUT, message)


def _audit_fields(spec: BrokerSpec) -> Json:
    hidden = ("authInfo", "relistRequests", "caBundle")
    fields = {key: value for key, value in spec.to_json().items() if key not in hidden}
    bundle = {"caBundle": f"sha256:{digest(spec.ca_bundle, 16)}"} if spec.ca_bundle else {}
    return fields | {"signIn": BrokerAuthMethod.from_spec(spec).value} | bundle
