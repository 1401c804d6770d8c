"""Superuser access, for as long as the spec asks for it. No binding can deliver it."""

from chandlery.contract.errors import Refused
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import value_at
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.entitlements import BREAK_GLASS
from chandlery.controller import passwords
from chandlery.controller.context import Context
from chandlery.controller.events import announce
from chandlery.controller.planes.interface import Engine
from chandlery.controller.reconcilers import delivery
from chandlery.controller.reconcilers.engine_secret import store_values

_ROLE = "break-glass"
_PASSWORD, _USERNAME, _HOLDER = (
    passwords.key_of(_ROLE, each) for each in ("password", "username", "holder")
)


def step(context: Context, service: ManagedService, engine: Engine) -> dict[str, str]:
    """Returns its part of `engineDetails`."""
    wanted = bool(value_at(engine.configuration.parameters, BREAK_GLASS))
    try:
        done = (_open if wanted else close)(context, service, engine)
        message = "" if done else "Waiting for the service to take writes."
    except Refused as refused:
        done, message = False, str(refused)
    facts = {
        "requested": str(wanted).lower(),
        "state": "Pending" if not done else "Enabled" if wanted else "Disabled",
        "message": message,
        "sourceName": _secret_name(service) if wanted and done else "",
    }
    return {f"breakGlass.{key}": value for key, value in facts.items() if value}


def _secret_name(service: ManagedService) -> str:
    return f"{service.name}-superuser"


def _open(context: Context, service: ManagedService, engine: Engine) -> bool:
    if not (secret := engine.secrets.get(_PASSWORD)):
        store_values(context, service, {_PASSWORD: (secret := passwords.generate())})
    username, data = engine.secrets.get(_USERNAME), engine.configuration.data_id or service.uid
    if not username or engine.secrets.get(_HOLDER) != data:
        if not (username := context.driver_for(service).set_superuser(engine, secret)):
            return False
        message, occasion = "Superuser access is on.", _occasion(service)
        announce(context, service, Reason.BREAK_GLASS_ENABLED, message, occasion, warning=True)
        store_values(context, service, {_USERNAME: username, _HOLDER: data})
    values = {"username": username, "password": secret}
    delivery.write(context, service, _secret_name(service), service.uid, values, {})
    return True


def close(context: Context, service: ManagedService, engine: Engine) -> bool:
    if _PASSWORD not in engine.secrets:
        return True
    delivery.withdraw(context, service.namespace, _secret_name(service), service.uid)
    if not context.driver_for(service).set_superuser(engine, None):
        return False
    message = "Superuser access is off, and its sessions have ended."
    announce(context, service, Reason.BREAK_GLASS_DISABLED, message, _occasion(service))
    store_values(context, service, passwords.forgetting(_ROLE))
    return True


def _occasion(service: ManagedService) -> str:
    return str(service.metadata.generation)
