"""Enables superuser access for as long as the spec asks for it. No binding can deliver it."""

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import get_path
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.entitlements import BREAK_GLASS_PATH
from chandlery.controller import passwords
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import patch_engine_secret
from chandlery.controller.events import emit_event
from chandlery.controller.planes.interface import BreakGlass, Engine, require
from chandlery.controller.reconcilers import project_secrets

_ROLE = "break-glass"
_PASSWORD_KEY, _USERNAME_KEY, _DATA_ID_KEY = (
    passwords.secret_key(_ROLE, field) for field in ("password", "username", "holder")
)


def reconcile(
    context: ControllerContext, service: ManagedService, engine: Engine
) -> dict[str, str]:
    """Enables or disables the access. Returns the `breakGlass.*` entries of `engineDetails`."""
    wanted = bool(get_path(engine.configuration.parameters, BREAK_GLASS_PATH))
    try:
        done = (_enable if wanted else disable)(context, service, engine)
        message = "" if done else "Waiting for the service to take writes."
    except RefusedError as refused:
        done, message = False, str(refused)
    details = {
        "requested": str(wanted).lower(),
        "state": "Pending" if not done else "Enabled" if wanted else "Disabled",
        "message": message,
        "sourceName": _secret_name(service) if wanted and done else "",
    }
    return {f"breakGlass.{key}": value for key, value in details.items() if value}


def _secret_name(service: ManagedService) -> str:
    return f"{service.name}-superuser"


def _enable(context: ControllerContext, service: ManagedService, engine: Engine) -> bool:
    if not (password := engine.secrets.get(_PASSWORD_KEY)):
        patch_engine_secret(context, service, {_PASSWORD_KEY: (password := passwords.generate())})
    username = engine.secrets.get(_USERNAME_KEY)
    data_id = engine.configuration.data_id or service.uid
    if not username or engine.secrets.get(_DATA_ID_KEY) != data_id:
        if not (username := _get_break_glass(context, service).set_superuser(engine, password)):
            return False
        message, event_key = "Superuser access is on.", _event_key(service)
        emit_event(context, service, Reason.BREAK_GLASS_ENABLED, message, event_key, warning=True)
        patch_engine_secret(context, service, {_USERNAME_KEY: username, _DATA_ID_KEY: data_id})
    values = {"username": username, "password": password}
    project_secrets.write(context, service, _secret_name(service), service.uid, values, {})
    return True


def disable(context: ControllerContext, service: ManagedService, engine: Engine) -> bool:
    if _PASSWORD_KEY not in engine.secrets:
        return True
    project_secrets.delete(context, service.namespace, _secret_name(service), service.uid)
    if not _get_break_glass(context, service).set_superuser(engine, None):
        return False
    message = "Superuser access is off, and its sessions have ended."
    emit_event(context, service, Reason.BREAK_GLASS_DISABLED, message, _event_key(service))
    patch_engine_secret(context, service, passwords.login_removal_patch(_ROLE))
    return True


def _event_key(service: ManagedService) -> str:
    return str(service.metadata.generation)


def _get_break_glass(context: ControllerContext, service: ManagedService) -> BreakGlass:
    return require(context.driver_for(service).break_glass, "This engine has no break-glass login.")
