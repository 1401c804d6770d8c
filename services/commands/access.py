"""Commands for a service's extra logins, its bindings and its rotation policies."""

from collections.abc import Sequence

from chandlery.contract.errors import Problem, RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ServiceBinding, ServiceCredentialPolicy, ServiceUser
from chandlery.contract.kinds.binding import BindingSpec, SecretDelivery
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.credential_policy import CredentialPolicySpec, ExistingUser
from chandlery.contract.kinds.secret_transform import SecretTransform
from chandlery.contract.kinds.user import UserAccess, UserSpec
from chandlery.contract.kinds.workload import Workload
from chandlery.contract.meta import Json, Metadata, NameRef
from chandlery.contract.names import Annotation, derived_name, dns_label_message, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import logins, transforms
from chandlery.contract.rules.operations import BROKERED_PROBLEM
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Binding, CredentialPolicy, DatabaseUser, Service
from chandlery.core.resources import writes
from services.backends import get_backend
from services.commands.auditing import authorize_and_audit
from services.commands.credentials import delete_orphaned_binding
from services.commands.locks import project_lock
from services.connection_info import check_role_and_endpoint
from services.manifests import child_object_name
from services.queries import get_service_blueprint, service_logins, service_policies

AccessResource = ServiceUser | ServiceBinding | ServiceCredentialPolicy
AccessRow = DatabaseUser | Binding | CredentialPolicy
KIND_LABELS = {DatabaseUser: "login", Binding: "binding", CredentialPolicy: "policy"}


def _require_started(service: Service, expected_uid: str) -> Blueprint:
    resource, blueprint = service.resource, get_service_blueprint(service)
    refuse_if_any(filter(None, [logins.service_ref_problem(service.name, expected_uid, resource)]))
    if not get_backend(service).has_logins:
        raise RefusedError(BROKERED_PROBLEM)
    if not (blueprint and resource.status.credentials):
        raise refusal(Reason.CREDENTIAL_PENDING, "The service has not started yet.")
    return blueprint


def _build_metadata(service: Service, suffix: str, *tables: type[AccessRow]) -> Metadata:
    name = child_object_name(service.resource, suffix)
    matches = (table.objects.filter(namespace=service.namespace, name=name) for table in tables)
    if name == f"{service.name}-superuser" or any(match.exists() for match in matches):
        name = derived_name(name, f"{service.uid}/{suffix}")
    return Metadata(name=name, namespace=service.namespace)


def _create_access_object(actor: Actor, entry: AuditEntry, desired: AccessResource) -> None:
    def name_conflict(existing: AccessResource) -> Problem | None:
        same_ref = existing.spec.service_ref == desired.spec.service_ref
        if existing.deleting:
            message = f"{desired.name} is still being removed. Try again once it has gone."
        elif same_ref and existing.spec.service_uid not in (None, desired.spec.service_uid):
            message = (
                f"{desired.name} belongs to an earlier service of this name, whose engine may still"
                " need it. Choose another name."
            )
        elif existing.spec.to_json() != desired.spec.to_json():
            message = f"The name {desired.name} is taken."
        else:
            return None
        return Problem(Reason.NAME_TAKEN, message, "name")

    entry.detail["after"] = desired.manifest()["spec"]
    writes.create_or_get(actor, entry, desired, name_conflict)


def add_user(
    actor: Actor, service: Service, expected_uid: str, username: str, access: UserAccess
) -> None:
    with (
        authorize_and_audit(actor, service, "login.create") as entry,
        project_lock(service.namespace),
    ):
        blueprint, entry.detail["message"] = _require_started(service, expected_uid), username
        existing = [row.resource for row in service_logins(service)]
        spec = UserSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            username=username,
            access=access,
        )
        if any(other.spec.to_json() == spec.to_json() and not other.deleting for other in existing):
            return
        metadata = _build_metadata(service, username, DatabaseUser, Binding)
        user = ServiceUser(metadata=metadata, spec=spec)
        refuse_if_any(logins.user_problems(user, service.resource, blueprint, existing))
        _create_access_object(actor, entry, user)


def add_binding(
    actor: Actor,
    service: Service,
    expected_uid: str,
    name: str,
    role: str,
    endpoint: str,
    *,
    workload: Workload | None = None,
    secret_transforms: Sequence[SecretTransform] = (),
    parameters: Json | None = None,
) -> None:
    _authorize_secret_use(actor, service, workload, secret_transforms)
    with authorize_and_audit(actor, service, "binding.create") as entry:
        backend = get_backend(service)
        if backend.has_logins:
            _require_started(service, expected_uid)
            check_role_and_endpoint(service.resource, role, endpoint)
        if not is_dns_label(name):
            raise refusal(Reason.INVALID_INPUT, dns_label_message(), "name")
        entry.detail["message"] = name
        transforms.validate_transforms(secret_transforms, service.namespace)
        spec = BindingSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            role=role,
            delivery=SecretDelivery(endpoint_name=endpoint or None),
            workload=workload,
            parameters=parameters or None,
        )
        refuse_if_any(backend.binding_problems(spec, expected_uid))
        if secret_transforms:
            spec.secret_transforms = list(secret_transforms)
        annotations: dict[str, str] = {Annotation.REQUESTED_BY: actor.user.subject}
        metadata = Metadata(name=name, namespace=service.namespace, annotations=annotations)
        binding = ServiceBinding(metadata=metadata, spec=spec)
        delete_orphaned_binding(actor, entry, service.resource, binding)
        _create_access_object(actor, entry, binding)


def _authorize_secret_use(
    actor: Actor, service: Service, workload: Workload | None, steps: Sequence[SecretTransform]
) -> None:
    """Requires the reveal right. Admission checks the role too, but not a token's scopes."""
    if workload or any(step.add_keys_from for step in steps):
        authorize(actor, Action.REVEAL, service.namespace, service.name)


def change_binding(
    actor: Actor,
    service: Service,
    row: Binding,
    version: str,
    workload: Workload | None,
    secret_transforms: Sequence[SecretTransform],
) -> None:
    # In a merge patch, only a null removes what was there.
    spec = {
        "workload": workload.model_dump(by_alias=True) if workload else None,
        "secretTransforms": [step.to_json() for step in secret_transforms] or None,
    }
    _authorize_secret_use(actor, service, workload, secret_transforms)
    with authorize_and_audit(actor, service, "binding.edit") as entry:
        transforms.validate_transforms(secret_transforms, service.namespace)
        _patch_spec(actor, entry, row, version, spec)


def add_policy(
    actor: Actor, service: Service, expected_uid: str, target: str | ExistingUser, seconds: int
) -> None:
    """Adds a rotation policy for one of the class's roles, or for a login that the tenant made."""
    with (
        authorize_and_audit(actor, service, "policy.create") as entry,
        project_lock(service.namespace),
    ):
        blueprint, is_role = _require_started(service, expected_uid), isinstance(target, str)
        login = entry.detail["message"] = target if isinstance(target, str) else target.username
        spec = CredentialPolicySpec.model_validate(
            {
                "serviceRef": {"name": service.name},
                "serviceUID": service.uid,
                "role" if is_role else "existingUser": target,
                "rotationIntervalSeconds": seconds,
            }
        )
        existing = [row.resource for row in service_policies(service)]
        if any(other.spec.to_json() == spec.to_json() and not other.deleting for other in existing):
            return
        metadata = _build_metadata(service, login, CredentialPolicy)
        policy = ServiceCredentialPolicy(metadata=metadata, spec=spec)
        refuse_if_any(logins.policy_problems(policy, service.resource, blueprint, existing))
        _create_access_object(actor, entry, policy)


def change_login_or_policy(
    actor: Actor, service: Service, row: DatabaseUser | CredentialPolicy, version: str, spec: Json
) -> None:
    right = Action.RESCHEDULE if isinstance(row, CredentialPolicy) else Action.MANAGE
    with authorize_and_audit(actor, service, f"{KIND_LABELS[type(row)]}.edit", right) as entry:
        _patch_spec(actor, entry, row, version, spec)


def _patch_spec(actor: Actor, entry: AuditEntry, row: AccessRow, version: str, spec: Json) -> None:
    _check_version(row, version, entry)
    entry.record_change({key: row.manifest["spec"].get(key) for key in spec}, spec)
    writes.patch_resource(actor, entry, row.resource, {"spec": spec})


def remove_access_object(actor: Actor, service: Service, row: AccessRow, version: str) -> None:
    with authorize_and_audit(actor, service, f"{KIND_LABELS[type(row)]}.delete") as entry:
        _check_version(row, version, entry)
        if isinstance(row, Binding) and row.resource.belongs_to_user:
            raise refusal(Reason.INVALID_INPUT, "This binding belongs to a user. Remove the user.")
        if isinstance(row, Binding) and row.resource.status.brokered:
            entry.record_write(actor.repository.edit(row.resource, writes.changed_by_patch(actor)))
        store.write_through(entry.record_write(actor.repository.delete(row.resource)))


def access_object_version(row: AccessRow) -> str:
    return f"{row.uid}/{row.resource.metadata.generation}"


def _check_version(row: AccessRow, version: str, entry: AuditEntry) -> None:
    entry.detail["message"] = row.name
    if version != access_object_version(row):
        message = f"Someone changed {row.name} after you opened it. Check it and try again."
        raise refusal(Reason.OPERATION_CONFLICT, message)
