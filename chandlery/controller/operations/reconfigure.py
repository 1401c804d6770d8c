"""Operations that change the configuration in force, and wait until the engine matches it."""

from collections.abc import Callable
from datetime import timedelta

from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.service_status import (
    EffectiveConfiguration,
    Provenance,
    ServiceCondition,
)
from chandlery.contract.meta import Condition, utc_now
from chandlery.contract.quantities import (
    parse_bytes,
    parse_millicores,
    show_bytes,
    show_cpu,
    show_members,
)
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import settings
from chandlery.contract.rules.preconditions import SIZES
from chandlery.contract.rules.preview import as_after, as_before
from chandlery.contract.rules.queue import Standing
from chandlery.contract.rules.remedies import REMEDIES, failure_of
from chandlery.contract.rules.spellings import VERSION
from chandlery.controller.operations.steps import Step
from chandlery.controller.operations.turn import Runner, Turn, failed, running, succeeded

_DONE: dict[Type, Callable[[EffectiveConfiguration], str]] = {
    Type.SCALE: lambda now: f"Running with {show_members(now.instances)}.",
    Type.RESIZE: lambda now: (
        f"Each member has {show_cpu(parse_millicores(now.cpu))}"
        f" and {show_bytes(parse_bytes(now.memory))}."
    ),
    Type.EXPAND_STORAGE: lambda now: f"Each member has {show_bytes(parse_bytes(now.storage))}.",
    Type.UPDATE_PARAMETERS: lambda now: "Every member runs with the new settings.",
    Type.MINOR_UPGRADE: lambda now: f"Every member runs {now.engine_version}.",
    Type.MAJOR_UPGRADE: lambda now: f"Every member runs {now.engine_version}.",
    Type.HIBERNATE: lambda now: "Every member has stopped. The data is kept.",
    Type.RESUME: lambda now: f"Serving with {show_members(now.instances)}.",
}
TYPES = tuple(_DONE)
# Keys of `status.result`.
_REMEDY_FOR, _TAKEN_OVER = "remedyFor", "settingsTakenFromSpec"
# How long a member may fail to start with new values before they are taken back.
_FAILURE_TIMEOUT = timedelta(minutes=1)
_CAUSED_BY_VALUES = (Reason.OUT_OF_MEMORY, Reason.SETTING_REFUSED, Reason.START_FAILED)


class Reconfigure(Runner):
    def begin(self, turn: Turn) -> dict[str, str]:
        status, result = turn.service.status, {}
        trouble = failure_of(turn.service) or status.condition(ServiceCondition.ENGINE_READY)
        if trouble and turn.operation_blueprint.type in REMEDIES and trouble.reason != Reason.READY:
            result[_REMEDY_FOR] = trouble.reason
        if taken := _settings_overridden_by(turn) - set(status.overridden_settings):
            result[_TAKEN_OVER] = ",".join(sorted(taken))
        return result

    def step(self, turn: Turn) -> Standing:
        now = turn.configuration
        wanted = as_after(turn.operation_blueprint, now, turn.operation.spec.parameters)
        if wanted != now:
            if not turn.driver.ensure_release(wanted.engine_version):
                return running(f"Downloading {wanted.engine_version}.", Step.DOWNLOAD)
            tuned = (wanted.settings, wanted.memory) != (now.settings, now.memory)
            if tuned and (problem := turn.driver.settings_problem(turn.engine_with(wanted))):
                return failed(Reason.PREFLIGHT_FAILED, f"{problem} Nothing was changed.")
            mark_as_operated(turn)
            turn.set_configuration(wanted)
        if turn.is_applied:
            return succeeded(_DONE[turn.operation_blueprint.type](wanted))
        if cause := _failure_caused_by(turn):
            message = f"The change was taken back. {cause.message}"
            return failed(Reason(cause.reason), message)
        return running(turn.progress_message, Step.APPLY)

    def roll_back(self, turn: Turn) -> bool:
        """Takes back its own values alone. Storage and a new line stay, and waking goes on."""
        if turn.operation_blueprint.type in (Type.EXPAND_STORAGE, Type.RESUME, Type.MAJOR_UPGRADE):
            return True
        before = as_before(
            turn.operation_blueprint, turn.configuration, turn.operation.status.result
        ).to_json()
        own = (*turn.operation_blueprint.sets.values(), "settings", "hibernated")
        values = turn.configuration.to_json() | {key: before[key] for key in own}
        status, taken = turn.service.status, turn.operation.status.result.get(_TAKEN_OVER, "")
        status.overridden_settings = sorted({*status.overridden_settings} - {*taken.split(",")})
        turn.set_configuration(EffectiveConfiguration.model_validate(values))
        return True


def _failure_caused_by(turn: Turn) -> Condition | None:
    """A lasting failure of a member that ran until this operation changed its size or settings."""
    failure = failure_of(turn.service)
    if not (failure and failure.last_transition_time and failure.reason in _CAUSED_BY_VALUES):
        return None
    suspect = turn.operation_blueprint.type in (Type.RESIZE, Type.UPDATE_PARAMETERS)
    lasting = utc_now() - failure.last_transition_time > _FAILURE_TIMEOUT
    ran_before = _REMEDY_FOR not in turn.operation.status.result
    return failure if suspect and lasting and ran_before else None


def _settings_overridden_by(turn: Turn) -> set[str]:
    overrides = settings.described(turn.operation_blueprint) and not turn.operation.created_for_edit
    return settings.named(turn.operation.spec.parameters) if overrides else set()


def mark_as_operated(turn: Turn) -> None:
    """From now on the spec no longer governs these values, unless it was the spec that asked."""
    status, parameters = turn.service.status, turn.operation.spec.parameters
    assert status.resolved_spec is not None
    for key in turn.operation_blueprint.sets.keys() & parameters.keys():
        field = SIZES[key].field if key in SIZES else VERSION
        status.resolved_spec.provenance[field] = Provenance.OPERATION
    status.overridden_settings = sorted(
        {*status.overridden_settings, *_settings_overridden_by(turn)}
    )
