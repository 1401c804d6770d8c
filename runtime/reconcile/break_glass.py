"""Superuser access, for as long as the spec asks for it. No binding can deliver it."""

from contract.errors import Refused
from contract.kinds import ManagedService
from contract.meta import value_at
from contract.reasons import Reason
from contract.rules.entitlements import BREAK_GLASS
from runtime import passwords
from runtime.context import Context
from runtime.events import announce
from runtime.planes.interface import Engine
from runtime.reconcile import delivery
from runtime.reconcile.engine_secret import store_values

_ROLE = "break-glass"
_PASSWORD, _USERNAME = (passwords.key_of(_ROLE, each) for each in ("password", "username"))


def step(context: Context, service: ManagedService, engine: Engine) -> dict[str, str]:
    """Returns its part of `engineDetails`."""
    wanted = bool(value_at(engine.configuration.parameters, BREAK_GLASS))
    name = f"{service.name}-superuser"
    try:
        done = (_open if wanted else _close)(context, service, engine, name)
        message = "" if done else "Waiting for the service to take writes."
    except Refused as refused:
        done, message = False, str(refused)
    facts = {
        "requested": str(wanted).lower(),
        "state": "Pending" if not done else "Enabled" if wanted else "Disabled",
        "message": message,
        "sourceName": name if wanted and done else "",
    }
    return {f"breakGlass.{key}": value for key, value in facts.items() if value}


def _open(context: Context, service: ManagedService, engine: Engine, name: str) -> bool:
    if not (secret := engine.secrets.get(_PASSWORD)):
        store_values(context, service, {_PASSWORD: (secret := passwords.generate())})
    if not (username := engine.secrets.get(_USERNAME)):
        if not (username := context.driver_for(service).set_superuser(engine, secret)):
            return False
        message, occasion = "Superuser access is on.", _occasion(service)
        announce(context, service, Reason.BREAK_GLASS_ENABLED, message, occasion, warning=True)
        store_values(context, service, {_USERNAME: username})
    values = {"username": username, "password": secret}
    delivery.write(context, service, name, service.uid, values, {})
    return True


def _close(context: Context, service: ManagedService, engine: Engine, name: str) -> bool:
    if _PASSWORD not in engine.secrets:
        return True
    delivery.withdraw(context, service.namespace, name, service.uid)
    if not context.driver_for(service).set_superuser(engine, None):
        return False
    message = "Superuser access is off, and its sessions have ended."
    announce(context, service, Reason.BREAK_GLASS_DISABLED, message, _occasion(service))
    store_values(context, service, passwords.forgetting(_ROLE))
    return True


def _occasion(service: ManagedService) -> str:
    return str(service.metadata.generation)
