"""Finds the engines that `Retain` left running, and describes those of older records."""

from dataclasses import replace

from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import DeletedService, ManagedService, ServiceBackup
from chandlery.contract.kinds.deleted_service import RetainedEngineStatus
from chandlery.contract.kinds.service_status import EndpointTls, ProbeResult, ServiceEndpoint
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.offerings import default_spec
from chandlery.contract.rules.service_specs import resolve_spec, to_effective_configuration
from chandlery.controller.cache import ObjectKey
from chandlery.controller.catalog_snapshot import load_catalog
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import secret_location
from chandlery.controller.planes.interface import Engine, EngineId


def list_engines(context: ControllerContext, key: ObjectKey) -> dict[str, ManagedService]:
    """Returns this plane's retained engines of one name, by the UID of their former service.

    One that has not been described yet is not `placed`.
    """
    live = context.store.get_service(key)
    return {
        record.spec.service_uid: record.as_service()
        for record in context.store.list_by_key(DeletedService, key)
        if record.retains_engine and record.spec.data_plane == context.plane.name
        if not (live and live.uid == record.spec.service_uid)
    }


def unmanaged_error(successor: ManagedService | None, consequence: str) -> RefusedError:
    """Explains why a user or a binding of a retained engine is not `Ready`."""
    if successor:
        cause = f"The name {successor.name} now belongs to another service."
        message = f"{cause} The earlier one's engine was retained. {consequence}"
        return refusal(Reason.SERVICE_IDENTITY_CHANGED, message)
    message = f"The service is no longer managed, but the engine was retained. {consequence}"
    return refusal(Reason.CREDENTIAL_PENDING, message)


def read_secrets(context: ControllerContext, engine: ManagedService) -> dict[str, str]:
    secret = context.store.cluster.find(SECRET, *secret_location(engine))
    return secret_values(secret) if secret else {}


def remove_login(context: ControllerContext, engine: ManagedService, role: str) -> None:
    for record in context.store.list_by_key(DeletedService, ObjectKey.for_object(engine)):
        if record.spec.service_uid == engine.uid and (retained := record.status.kept):
            retained.credentials = [login for login in retained.credentials if login.role != role]
            context.store.save_status(record, record.status)


def describe_engine(service: ManagedService) -> RetainedEngineStatus:
    status = service.status
    assert status.pins is not None
    assert status.effective_configuration is not None
    return RetainedEngineStatus(
        pins=status.pins,
        configuration=status.effective_configuration,
        endpoints=status.endpoints,
        credentials=status.credentials,
        engine_details={k: v for k, v in status.engine_details.items() if "breakGlass" not in k},
    )


def reconstruct_legacy_engine(
    context: ControllerContext, record: DeletedService
) -> RetainedEngineStatus | None:
    """Describes an engine whose record, from format version 1, has only its plan and address.

    Its newest backup, or else its plan, gives a first guess, which the driver corrects from what
    runs. Returns None while the engine does not answer, or if its plan is gone.
    """
    spec, catalog = record.spec, load_catalog(context)
    engine_id = EngineId(record.namespace, spec.service_ref.name, spec.service_uid)
    pins, secrets = catalog.pins(spec.plan_name), read_secrets(context, record.as_service())
    if not (pins and secrets and spec.engine):
        return None
    driver = context.plane.drivers[spec.family]
    recorded = [
        backup.status.recovery.source
        for backup in context.store.list_by_key(
            ServiceBackup, ObjectKey(engine_id.namespace, engine_id.name)
        )
        if backup.spec.service_uid == spec.service_uid
        if backup.status.recovery and backup.status.recovery.source
    ]
    defaults = default_spec(spec.plan_name, pins.plan, catalog)
    guess = (
        recorded[-1]
        if recorded
        else to_effective_configuration(resolve_spec(defaults, pins.plan, driver.blueprint))
    )
    # `Retain` starts an engine that was stopped.
    guess = guess.model_copy(update={"hibernated": False, "offline": False})
    if not spec.engine.addresses:
        return RetainedEngineStatus(pins=pins, configuration=guess)
    engine = Engine(engine_id, guess, pins.plan, secrets, provisioned=True)
    inspected = driver.inspect(engine)
    if not (
        inspected
        and driver.renew_privileges(replace(engine, configuration=inspected.configuration))
    ):
        return None
    configuration = inspected.configuration
    endpoint = ServiceEndpoint(
        name=driver.blueprint.endpoints[0].name,
        addresses=spec.engine.addresses,
        tls=EndpointTls(negotiation="unknown", ca_certificate=secrets["ca.crt"]),
        verification="Unverified",
        last_probe=ProbeResult(message="The endpoint is no longer probed."),
    )
    database = configuration.parameters.get("database")
    return RetainedEngineStatus(
        pins=pins,
        configuration=configuration,
        endpoints=[endpoint],
        credentials=inspected.credentials,
        engine_details={"database": database} if database else {},
    )
