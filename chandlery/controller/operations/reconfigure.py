"""Runs the operations that change the effective configuration, and waits until it is applied."""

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
    Type.SCALE: lambda config: f"Running with {format_members(config.instances)}.",
    Type.RESIZE: lambda config: (
        f"Each member has {format_cpu(parse_millicores(config.cpu))}"
        f" and {format_bytes(parse_bytes(config.memory))}."
    ),
    Type.EXPAND_STORAGE: lambda config: (
        f"Each member has {format_bytes(parse_bytes(config.storage))}."
    ),
    Type.UPDATE_PARAMETERS: lambda config: "Every member runs with the new settings.",
    Type.MINOR_UPGRADE: lambda config: f"Every member runs {config.engine_version}.",
    Type.MAJOR_UPGRADE: lambda config: f"Every member runs {config.engine_version}.",
    Type.HIBERNATE: lambda config: "Every member has stopped. The data is kept.",
    Type.RESUME: lambda config: f"Serving with {format_members(config.instances)}.",
}
OPERATION_TYPES = tuple(_SUCCESS_MESSAGES)
# Keys of `status.result`.
_REMEDY_FOR_KEY, _OVERRIDDEN_SETTINGS_KEY = "remedyFor", "settingsTakenFromSpec"
# How long a member may fail to start with new values before they are rolled back.
_FAILURE_TIMEOUT = timedelta(minutes=1)
_ROLLBACK_REASONS = (Reason.OUT_OF_MEMORY, Reason.SETTING_REFUSED, Reason.START_FAILED)


class ReconfigureRunner(OperationRunner):
    def begin(self, run: OperationContext) -> dict[str, str]:
        status, result = run.service.status, {}
        failure = member_failure(run.service) or status.condition(ServiceCondition.ENGINE_READY)
        is_remedy = run.operation_blueprint.type in REMEDY_OPERATIONS
        if is_remedy and failure and failure.reason != Reason.READY:
            result[_REMEDY_FOR_KEY] = failure.reason
        if overridden := _settings_overridden_by(run) - set(status.overridden_settings):
            result[_OVERRIDDEN_SETTINGS_KEY] = ",".join(sorted(overridden))
        return result

    def step(self, run: OperationContext) -> OperationState:
        current, parameters = run.configuration, run.operation.spec.parameters
        wanted = configuration_after(run.operation_blueprint, current, parameters)
        if wanted != current:
            if not ensure_release(run.driver, wanted.engine_version):
                return running(f"Downloading {wanted.engine_version}.", OperationStep.DOWNLOAD)
            tuned = (wanted.settings, wanted.memory) != (current.settings, current.memory)
            if tuned and (problem := run.driver.settings_problem(run.engine_with(wanted))):
                return failed(Reason.PREFLIGHT_FAILED, f"{problem} Nothing was changed.")
            record_spec_overrides(run)
            run.set_configuration(wanted)
        if run.is_applied:
            return succeeded(_SUCCESS_MESSAGES[run.operation_blueprint.type](wanted))
        if cause := _failure_caused_by(run):
            message = f"The change was rolled back. {cause.message}"
            return failed(Reason(cause.reason), message)
        return running(run.progress_message, OperationStep.APPLY)

    def roll_back(self, run: OperationContext) -> bool:
        """Reverts only the values that it set. Storage, a major upgrade and a resume stay."""
        if run.operation_blueprint.type in (Type.EXPAND_STORAGE, Type.RESUME, Type.MAJOR_UPGRADE):
            return True
        before = configuration_before(
            run.operation_blueprint, run.configuration, run.operation.status.result
        ).to_json()
        fields = (*run.operation_blueprint.sets.values(), "settings", "hibernated")
        values = run.configuration.to_json() | {key: before[key] for key in fields}
        status = run.service.status
        overridden = run.operation.status.result.get(_OVERRIDDEN_SETTINGS_KEY, "")
        status.overridden_settings = sorted(
            {*status.overridden_settings} - {*overridden.split(",")}
        )
        run.set_configuration(EffectiveConfiguration.model_validate(values))
        return True


def _failure_caused_by(run: OperationContext) -> Condition | None:
    """Returns a lasting member failure that this operation's new size or settings caused."""
    failure = member_failure(run.service)
    if not (failure and failure.last_transition_time and failure.reason in _ROLLBACK_REASONS):
        return None
    suspect = run.operation_blueprint.type in (Type.RESIZE, Type.UPDATE_PARAMETERS)
    lasting = utc_now() - failure.last_transition_time > _FAILURE_TIMEOUT
    ran_before = _REMEDY_FOR_KEY not in run.operation.status.result
    return failure if suspect and lasting and ran_before else None


def _settings_overridden_by(run: OperationContext) -> set[str]:
    changes_settings = engine_settings.setting_schemas(run.operation_blueprint)
    if run.operation.created_for_edit or not changes_settings:
        return set()
    return engine_settings.requested_keys(run.operation.spec.parameters)


def record_spec_overrides(run: OperationContext) -> None:
    """Records that the operation overrides these spec values, unless a spec edit created it."""
    status, parameters = run.service.status, run.operation.spec.parameters
    assert status.resolved_spec is not None
    for key in run.operation_blueprint.sets.keys() & parameters.keys():
        field = SIZE_PARAMETERS[key].field if key in SIZE_PARAMETERS else VERSION_FIELD
        status.resolved_spec.provenance[field] = Provenance.OPERATION
    status.overridden_settings = sorted(
        {*status.overridden_settings, *_settings_overridden_by(run)}
    )
