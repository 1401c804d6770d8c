"""Begins a password rotation and reports its progress. `reconcilers/rotation.py` does the rest."""

from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.blueprint import OperationStep
from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.quantities import format_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.preconditions import ROLE_PARAMETER
from chandlery.contract.rules.queue import OperationState
from chandlery.controller import passwords
from chandlery.controller.operations.base import (
    OperationContext,
    OperationRunner,
    running,
    succeeded,
)
from chandlery.controller.passwords import secret_key
from chandlery.controller.reconcilers import rotation

_VERSION_KEY = "credentialVersion"
_UNWRITABLE_SECRET_REASONS = (
    Reason.TRANSFORM_FAILED,
    Reason.SECRET_INVALID,
    Reason.SECRET_CONFLICT,
)
_WAITING_FOR_ENGINE_MESSAGE = (
    "Waiting for the engine to confirm the new password. The bound Secrets get it as soon as it"
    " does, even if that is after this operation's deadline."
)


class RotateCredentialsRunner(OperationRunner):
    def begin(self, run: OperationContext) -> dict[str, str]:
        role = run.operation.spec.parameters.get(ROLE_PARAMETER, run.driver.blueprint.roles[0])
        return {
            ROLE_PARAMETER: role,
            _VERSION_KEY: str(passwords.read_credential(run.engine.secrets, role, "").version + 1),
        }

    def step(self, run: OperationContext) -> OperationState:
        context, service, engine = run.controller, run.service, run.engine
        login, version = _get_credential(run), int(run.operation.status.result[_VERSION_KEY])
        if login.version < version:
            if engine.secrets.get(secret_key(login.role, "next")):
                rotation.apply_pending_password(context, service, engine, login)
            elif not engine.secrets.get(secret_key(login.role, "previous")):
                _check_bindings(run, login)
                rotation.begin(context, service, engine, login)
            return running(_WAITING_FOR_ENGINE_MESSAGE, OperationStep.SET_PASSWORD)
        bound = rotation.list_role_bindings(context, service, login.role)
        if any(binding.status.credential_version != login.version for binding in bound):
            return running("Rewriting the bound Secrets.", OperationStep.DELIVER)
        if rotation.is_in_progress(engine, login.role):
            return running("Removing the old password.", OperationStep.DELIVER)
        return succeeded(
            f"{login.username} has a new password, now in {format_count(len(bound), 'Secret')}."
        )


def _check_bindings(run: OperationContext, login: ServiceCredential) -> None:
    """Refuses to leave a Secret that cannot be rewritten with a password that no longer works."""
    for binding in run.controller.store.list_by_key(ServiceBinding, run.key):
        ready = binding.status.condition(READY)
        has_password = (
            binding.spec.role == login.role and binding.status.secret_ref and not binding.deleting
        )
        if has_password and ready and ready.reason in _UNWRITABLE_SECRET_REASONS:
            message = (
                f"The Secret of the binding {binding.name} cannot be rewritten. {ready.message}"
                " Correct or delete that binding, then rotate again. Nothing was changed."
            )
            raise refusal(Reason.PREFLIGHT_FAILED, message)


def _get_credential(run: OperationContext) -> ServiceCredential:
    role = run.operation.status.result[ROLE_PARAMETER]
    for login in run.service.status.credentials:
        if login.role == role:
            return passwords.read_credential(run.engine.secrets, role, login.username)
    raise refusal(Reason.PREFLIGHT_FAILED, "The login was removed during the rotation.")
