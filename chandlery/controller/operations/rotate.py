"""Begins a password rotation and reports its progress. `reconcile/rotation.py` does the rest."""

from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.service_status import Credential
from chandlery.contract.quantities import show_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.preconditions import ROLE
from chandlery.contract.rules.queue import Standing
from chandlery.controller import passwords
from chandlery.controller.operations.steps import Step
from chandlery.controller.operations.turn import Runner, Turn, running, succeeded
from chandlery.controller.passwords import key_of
from chandlery.controller.reconcilers import rotation

_VERSION = "credentialVersion"
_NOT_REWRITTEN = (Reason.TRANSFORM_FAILED, Reason.SECRET_INVALID, Reason.SECRET_CONFLICT)
_SETTING = (
    "Waiting for the engine to confirm the new password. The bound Secrets get it as soon as it"
    " does, even if that is after this operation's deadline."
)


class RotateCredentials(Runner):
    def begin(self, turn: Turn) -> dict[str, str]:
        role = turn.operation.spec.parameters.get(ROLE, turn.driver.blueprint.roles[0])
        return {
            ROLE: role,
            _VERSION: str(passwords.describe(turn.engine.secrets, role, "").version + 1),
        }

    def step(self, turn: Turn) -> Standing:
        context, service, engine = turn.controller, turn.service, turn.engine
        login, version = _credential(turn), int(turn.operation.status.result[_VERSION])
        if login.version < version:
            if engine.secrets.get(key_of(login.role, "next")):
                rotation.set_pending(context, service, engine, login)
            elif not engine.secrets.get(key_of(login.role, "previous")):
                _check_bindings(turn, login)
                rotation.begin(context, service, engine, login)
            return running(_SETTING, Step.SET_PASSWORD)
        bound = rotation.bindings_of(context, service, login.role)
        if any(each.status.credential_version != login.version for each in bound):
            return running("Rewriting the bound Secrets.", Step.DELIVER)
        if rotation.is_under_way(engine, login.role):
            return running("Removing the old password.", Step.DELIVER)
        return succeeded(
            f"{login.username} has a new password, now in {show_count(len(bound), 'Secret')}."
        )


def _check_bindings(turn: Turn, login: Credential) -> None:
    """Refuses to leave a Secret that cannot be rewritten with a password that no longer works."""
    for each in turn.controller.store.list_by_key(ServiceBinding, turn.key):
        ready = each.status.condition(READY)
        holds_it = each.spec.role == login.role and each.status.secret_ref and not each.deleting
        if holds_it and ready and ready.reason in _NOT_REWRITTEN:
            message = (
                f"The Secret of the binding {each.name} cannot be rewritten. {ready.message}"
                " Correct or delete that binding, then rotate again. Nothing was changed."
            )
            raise refusal(Reason.PREFLIGHT_FAILED, message)


def _credential(turn: Turn) -> Credential:
    role = turn.operation.status.result[ROLE]
    for each in turn.service.status.credentials:
        if each.role == role:
            return passwords.describe(turn.engine.secrets, role, each.username)
    raise refusal(Reason.PREFLIGHT_FAILED, "Its login was removed meanwhile.")
