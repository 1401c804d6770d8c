"""Operations that change the configuration in force, and wait until the engine matches it."""

from collections.abc import Callable
from datetime import timedelta

from chandlery.contract.kinds.blueprint import OperationStep
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.service_status import (
    EffectiveConfiguration,
    Provenance,
    ServiceCondition,
)
from chandlery.contract.meta import Condition, utc_now
from chandlery.contract.quantities import (
    format_bytes,
    format_cpu,
    format_members,
    parse_bytes,
    parse_millicores,
)
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import engine_settings
from chandlery.contract.rules.preconditions import SIZE_PARAMETERS
from chandlery.contract.rules.preview import configuration_after, configuration_before
from chandlery.contract.rules.queue import OperationState
from chandlery.contract.rules.remedies import REMEDY_OPERATIONS, member_failure
from chandlery.contract.rules.spec_fields import VERSION_FIELD
from chandlery.controller.operations.base import (
    OperationContext,
    OperationRunner,
    failed,
    running,
    succeeded,
)
from chandlery.controller.planes.interface import ensure_release

_SUCCESS_MESSAGES: dict[Type, Callable[[EffectiveConfiguration], str]] = {
    Type.SCALE: lambda now: f"Running with {format_members(now.instances)}.",
    Type.RESIZE: lambda now: (
        f"Each member has {format_cpu(parse_millicores(now.cpu))}"
        f" and {format_bytes(parse_bytes(now.memory))}."
    ),
    Type.EXPAND_STORAGE: lambda now: f"Each member has {format_bytes(parse_bytes(now.storage))}.",
    Type.UPDATE_PARAMETERS: lambda now: "Every member runs with the new settings.",
    Type.MINOR_UPGRADE: lambda now: f"Every member runs {now.engine_version}.",
    Type.MAJOR_UPGRADE: lambda now: f"Every member runs {now.engine_version}.",
    Type.HIBERNATE: lambda now: "Every member has stopped. The data is kept.",
    Type.RESUME: lambda now: f"Serving with {format_members(now.instances)}.",
}
OPERATION_TYPES = tuple(_SUCCESS_MESSAGES)
# Keys of `status.result`.
_REMEDY_FOR_KEY, _OVERRIDDEN_SETTINGS_KEY = "remedyFor", "settingsTakenFromSpec"
# How long a member may fail to start with new values before they are taken back.
_FAILURE_TIMEOUT = timedelta(minutes=1)
_ROLLBACK_REASONS = (Reason.OUT_OF_MEMORY, Reason.SETTING_REFUSED, Reason.START_FAILED)


class ReconfigureRunner(OperationRunner):
    def begin(self, turn: OperationContext) -> dict[str, str]:
        status, result = turn.service.status, {}
        trouble = member_failure(turn.service) or status.condition(ServiceCondition.ENGINE_READY)
        if (
            trouble
            and turn.operation_blueprint.type in REMEDY_OPERATIONS
            and trouble.reason != Reason.READY
        ):
            result[_REMEDY_FOR_KEY] = trouble.reason
        if taken := _settings_overridden_by(turn) - set(status.overridden_settings):
            result[_OVERRIDDEN_SETTINGS_KEY] = ",".join(sorted(taken))
        return result

    def step(self, turn: OperationContext) -> OperationState:
        now = turn.configuration
        wanted = configuration_after(turn.operation_blueprint, now, turn.operation.spec.parameters)
        if wanted != now:
            if not ensure_release(turn.driver, wanted.engine_version):
                return running(f"Downloading {wanted.engine_version}.", OperationStep.DOWNLOAD)
            tuned = (wanted.settings, wanted.memory) != (now.settings, now.memory)
            if tuned and (problem := turn.driver.settings_problem(turn.engine_with(wanted))):
                return failed(Reason.PREFLIGHT_FAILED, f"{problem} Nothing was changed.")
            record_spec_overrides(turn)
            turn.set_configuration(wanted)
        if turn.is_applied:
            return succeeded(_SUCCESS_MESSAGES[turn.operation_blueprint.type](wanted))
        if cause := _failure_caused_by(turn):
            message = f"The change was taken back. {cause.message}"
            return failed(Reason(cause.reason), message)
        return running(turn.progress_message, OperationStep.APPLY)

    def roll_back(self, turn: OperationContext) -> bool:
        """Takes back its own values alone. Storage and a new line stay, and waking goes on."""
        if turn.operation_blueprint.type in (Type.EXPAND_STORAGE, Type.RESUME, Type.MAJOR_UPGRADE):
            return True
        before = configuration_before(
            turn.operation_blueprint, turn.configuration, turn.operation.status.result
        ).to_json()
        own = (*turn.operation_blueprint.sets.values(), "settings", "hibernated")
        values = turn.configuration.to_json() | {key: before[key] for key in own}
        status, taken = (
            turn.service.status,
            turn.operation.status.result.get(_OVERRIDDEN_SETTINGS_KEY, ""),
        )
        status.overridden_settings = sorted({*status.overridden_settings} - {*taken.split(",")})
        turn.set_configuration(EffectiveConfiguration.model_validate(values))
        return True


def _failure_caused_by(turn: OperationContext) -> Condition | None:
    """A lasting failure of a member that ran until this operation changed its size or settings."""
    failure = member_failure(turn.service)
    if not (failure and failure.last_transition_time and failure.reason in _ROLLBACK_REASONS):
        return None
    suspect = turn.operation_blueprint.type in (Type.RESIZE, Type.UPDATE_PARAMETERS)
    lasting = utc_now() - failure.last_transition_time > _FAILURE_TIMEOUT
    ran_before = _REMEDY_FOR_KEY not in turn.operation.status.result
    return failure if suspect and lasting and ran_before else None


def _settings_overridden_by(turn: OperationContext) -> set[str]:
    overrides = (
        engine_settings.setting_schemas(turn.operation_blueprint)
        and not turn.operation.created_for_edit
    )
    return engine_settings.requested_keys(turn.operation.spec.parameters) if overrides else set()


def record_spec_overrides(turn: OperationContext) -> None:
    """From now on the spec no longer governs these values, unless it was the spec that asked."""
    status, parameters = turn.service.status, turn.operation.spec.parameters
    assert status.resolved_spec is not None
    for key in turn.operation_blueprint.sets.keys() & parameters.keys():
        field = SIZE_PARAMETERS[key].field if key in SIZE_PARAMETERS else VERSION_FIELD
        status.resolved_spec.provenance[field] = Provenance.OPERATION
    status.overridden_settings = sorted(
        {*status.overridden_settings, *_settings_overridden_by(turn)}
    )
