"""A service's further logins, its bindings, and the policies that rotate its passwords."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from catalog.brokered import choice_of
from chandlery.adapters.kube.errors import AlreadyExists
from chandlery.contract.errors import Problem, Refused, refusal, refuse_if_any
from chandlery.contract.kinds import ServiceBinding, ServiceCredentialPolicy, ServiceUser
from chandlery.contract.kinds.binding import BindingSpec, Delivery
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.credential_policy import ExistingUser, PolicySpec
from chandlery.contract.kinds.secret_transform import SecretTransform
from chandlery.contract.kinds.user import Access, UserSpec
from chandlery.contract.kinds.workload import Workload
from chandlery.contract.meta import Json, Metadata, NameRef
from chandlery.contract.names import Annotation, derived_name, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import logins, transforms
from chandlery.contract.rules.brokers import orders
from chandlery.contract.rules.operations import BROKERED
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import Entry, audited
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Binding, Login, Policy, Service
from services.commands.credentials import clear_leftover
from services.commands.locks import project_lock
from services.commands.writes import changed_by
from services.connect import check_choice
from services.manifests import name_for
from services.queries import blueprint_of, logins_of, policies_of

NOUNS = {Login: "login", Binding: "binding", Policy: "policy"}


def _audited(
    actor: Actor, service: Service, action: str, right: Action = Action.MANAGE
) -> AbstractContextManager[Entry]:
    authorize(actor, right, service.namespace, service.name)
    return audited(actor.origin, action, service.namespace, service.name, service_uid=service.uid)


def _started(service: Service, seen_uid: str) -> Blueprint:
    resource, blueprint = service.resource, blueprint_of(service)
    refuse_if_any(filter(None, [logins.identity_problem(service.name, seen_uid, resource)]))
    if resource.brokered:
        raise Refused(BROKERED)
    if not (blueprint and resource.status.credentials):
        raise refusal(Reason.CREDENTIAL_PENDING, "The service has not started yet.")
    return blueprint


def _metadata(service: Service, what: str, *taken_in: type[Login | Binding | Policy]) -> Metadata:
    name = name_for(service.resource, what)
    rivals = (table.objects.filter(namespace=service.namespace, name=name) for table in taken_in)
    if name == f"{service.name}-superuser" or any(each.exists() for each in rivals):
        name = derived_name(name, f"{service.uid}/{what}")
    return Metadata(name=name, namespace=service.namespace)


def _create(
    actor: Actor, entry: Entry, wanted: ServiceUser | ServiceBinding | ServiceCredentialPolicy
) -> None:
    """A form that is sent twice meets its own first attempt."""
    entry.detail["after"] = wanted.manifest()["spec"]
    try:
        store.write_through(entry.record_write(actor.repository.create(wanted)))
    except AlreadyExists as error:
        existing = type(wanted).parse(actor.repository.fetch(wanted))
        if existing.deleting:
            message = f"{wanted.name} is still being removed. Try again once it has gone."
            raise refusal(Reason.NAME_TAKEN, message, "name") from error
        namesake = existing.spec.service_ref == wanted.spec.service_ref
        if namesake and existing.spec.service_uid not in (None, wanted.spec.service_uid):
            message = (
                f"{wanted.name} belongs to an earlier service of this name, whose engine may still"
                " need it. Choose another name."
            )
            raise refusal(Reason.NAME_TAKEN, message, "name") from error
        if existing.spec.to_json() != wanted.spec.to_json():
            raise refusal(Reason.NAME_TAKEN, f"The name {wanted.name} is taken.", "name") from error


def add_user(actor: Actor, service: Service, seen_uid: str, username: str, access: Access) -> None:
    with _audited(actor, service, "login.create") as entry, project_lock(service.namespace):
        blueprint, entry.detail["message"] = _started(service, seen_uid), username
        older = [row.resource for row in logins_of(service)]
        spec = UserSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            username=username,
            access=access,
        )
        if any(each.spec.to_json() == spec.to_json() and not each.deleting for each in older):
            return
        user = ServiceUser(metadata=_metadata(service, username, Login, Binding), spec=spec)
        refuse_if_any(logins.user_problems(user, service.resource, blueprint, older))
        _create(actor, entry, user)


def add_binding(
    actor: Actor,
    service: Service,
    seen_uid: str,
    name: str,
    role: str,
    endpoint: str,
    *,
    workload: Workload | None = None,
    secret_transforms: Sequence[SecretTransform] = (),
    parameters: Json | None = None,
) -> None:
    _authorize_passing_on(actor, service, workload, secret_transforms)
    with _audited(actor, service, "binding.create") as entry:
        if not service.resource.brokered:
            _started(service, seen_uid)
            check_choice(service.resource, role, endpoint)
        if not is_dns_label(name):
            message = (
                "Use up to 63 lowercase letters, digits and hyphens, with no hyphen first or last."
            )
            raise refusal(Reason.INVALID_INPUT, message, "name")
        entry.detail["message"] = name
        transforms.check(secret_transforms, service.namespace)
        spec = BindingSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            role=role,
            delivery=Delivery(endpoint_name=endpoint or None),
            workload=workload,
            parameters=parameters or None,
        )
        refuse_if_any(_binding_problems(service, spec, seen_uid))
        if secret_transforms:
            spec.secret_transforms = list(secret_transforms)
        asker: dict[str, str] = {Annotation.REQUESTED_BY: actor.user.subject}
        metadata = Metadata(name=name, namespace=service.namespace, annotations=asker)
        binding = ServiceBinding(metadata=metadata, spec=spec)
        clear_leftover(actor, entry, service.resource, binding)
        _create(actor, entry, binding)


def _authorize_passing_on(
    actor: Actor, service: Service, workload: Workload | None, steps: Sequence[SecretTransform]
) -> None:
    """Admission asks the same of the role, but knows nothing of a token's scopes."""
    if workload or any(each.add_keys_from for each in steps):
        authorize(actor, Action.REVEAL, service.namespace, service.name)


def _binding_problems(service: Service, spec: BindingSpec, seen_uid: str) -> Iterator[Problem]:
    resource = service.resource
    if resource.brokered:
        yield from filter(None, [logins.identity_problem(service.name, seen_uid, resource)])
        choice = choice_of(resource)
        yield from orders.binding_problems(choice, spec)
    elif spec.parameters:
        message = "Only a broker's services take parameters."
        yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, "parameters")


def change_binding(
    actor: Actor,
    service: Service,
    row: Binding,
    seen: str,
    workload: Workload | None,
    secret_transforms: Sequence[SecretTransform],
) -> None:
    # In a merge patch, only a null removes what was there.
    spec = {
        "workload": workload.model_dump(by_alias=True) if workload else None,
        "secretTransforms": [each.to_json() for each in secret_transforms] or None,
    }
    _authorize_passing_on(actor, service, workload, secret_transforms)
    with _audited(actor, service, "binding.edit") as entry:
        transforms.check(secret_transforms, service.namespace)
        _edit(actor, entry, row, seen, spec)


def add_policy(
    actor: Actor, service: Service, seen_uid: str, target: str | ExistingUser, seconds: int
) -> None:
    """`target` is one of the class's roles, or a login of the tenant's own making."""
    with _audited(actor, service, "policy.create") as entry, project_lock(service.namespace):
        blueprint, own = _started(service, seen_uid), isinstance(target, str)
        what = entry.detail["message"] = target if isinstance(target, str) else target.username
        spec = PolicySpec.model_validate(
            {
                "serviceRef": {"name": service.name},
                "serviceUID": service.uid,
                "role" if own else "existingUser": target,
                "rotationIntervalSeconds": seconds,
            }
        )
        older = [row.resource for row in policies_of(service)]
        if any(each.spec.to_json() == spec.to_json() for each in older):
            return
        policy = ServiceCredentialPolicy(metadata=_metadata(service, what, Policy), spec=spec)
        refuse_if_any(logins.policy_problems(policy, service.resource, blueprint, older))
        _create(actor, entry, policy)


def change(actor: Actor, service: Service, row: Login | Policy, seen: str, spec: Json) -> None:
    right = Action.RESCHEDULE if isinstance(row, Policy) else Action.MANAGE
    with _audited(actor, service, f"{NOUNS[type(row)]}.edit", right) as entry:
        _edit(actor, entry, row, seen, spec)


def _edit(actor: Actor, entry: Entry, row: Login | Binding | Policy, seen: str, spec: Json) -> None:
    _check_seen(row, seen, entry)
    entry.record_change({key: row.manifest["spec"].get(key) for key in spec}, spec)
    store.write_through(entry.record_write(actor.repository.edit(row.resource, {"spec": spec})))


def remove(actor: Actor, service: Service, row: Login | Binding | Policy, seen: str) -> None:
    with _audited(actor, service, f"{NOUNS[type(row)]}.delete") as entry:
        _check_seen(row, seen, entry)
        if isinstance(row, Binding) and row.resource.belongs_to_user:
            raise refusal(Reason.INVALID_INPUT, "This binding goes with its user. Remove that.")
        if isinstance(row, Binding) and row.resource.status.brokered:
            entry.record_write(actor.repository.edit(row.resource, changed_by(actor)))
        store.write_through(entry.record_write(actor.repository.delete(row.resource)))


def version_of(row: Login | Binding | Policy) -> str:
    return f"{row.uid}/{row.resource.metadata.generation}"


def _check_seen(row: Login | Binding | Policy, seen: str, entry: Entry) -> None:
    entry.detail["message"] = row.name
    if seen != version_of(row):
        message = f"Someone changed {row.name} after you opened it. Check it and try again."
        raise refusal(Reason.OPERATION_CONFLICT, message)
