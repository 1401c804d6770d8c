"""The new password is stored before the engine has it, and delivered only once it has worked."""

from contextlib import suppress

from contract.errors import Refused, refusal
from contract.kinds import ServiceBinding
from contract.kinds.service_status import Credential
from contract.meta import utc_now
from contract.quantities import show_count
from contract.reasons import Reason
from contract.rules.preconditions import ROLE
from contract.rules.queue import Standing
from runtime import passwords
from runtime.operations.steps import Step
from runtime.operations.turn import Runner, Turn, running, succeeded
from runtime.passwords import key_of
from runtime.reconcile.engine_secret import store_values

_VERSION = "credentialVersion"


class RotateCredentials(Runner):
    def begin(self, turn: Turn) -> dict[str, str]:
        role = turn.operation.spec.parameters.get(ROLE, turn.driver.blueprint.roles[0])
        return {
            ROLE: role,
            _VERSION: str(passwords.describe(turn.engine.secrets, role, "").version + 1),
        }

    def step(self, turn: Turn) -> Standing:
        credential, version = _credential(turn), int(turn.operation.status.result[_VERSION])
        if credential.version < version:
            _rotate(turn, credential, version)
            return running("Setting the new password, and logging in with it.", Step.SET_PASSWORD)
        bound = [
            each.status.credential_version
            for each in turn.context.store.under(ServiceBinding, turn.key)
            if each.spec.role == credential.role and each.delivered and not each.deleting
        ]
        if any(each != version for each in bound):
            return running("Rewriting the bound Secrets.", Step.DELIVER)
        return succeeded(
            f"{credential.username} has a new password, now in {show_count(len(bound), 'Secret')}."
        )

    def give_up(self, turn: Turn) -> bool:
        """The engine may have the new password while the Secrets still have the old."""
        with suppress(Refused):
            credential = _credential(turn)
            store_values(turn.context, turn.service, {key_of(credential.role, "next"): None})
            if earlier := turn.engine.secrets.get(key_of(credential.role)):
                turn.driver.set_password(turn.engine, credential, earlier)
        return True


def _credential(turn: Turn) -> Credential:
    role = turn.operation.status.result[ROLE]
    for each in turn.service.status.credentials:
        if each.role == role:
            return passwords.describe(turn.engine.secrets, role, each.username)
    raise refusal(Reason.PREFLIGHT_FAILED, "Its login was removed meanwhile.")


def _rotate(turn: Turn, credential: Credential, version: int) -> None:
    role = credential.role
    coming = turn.engine.secrets.get(key_of(role, "next"))
    if not coming:
        coming = passwords.generate()
        store_values(turn.context, turn.service, {key_of(role, "next"): coming})
    if turn.driver.set_password(turn.engine, credential, coming):
        facts = {
            "password": coming,
            "next": "",
            "version": str(version),
            "rotated-at": utc_now().isoformat(),
        }
        store_values(
            turn.context, turn.service, {key_of(role, fact): value for fact, value in facts.items()}
        )
