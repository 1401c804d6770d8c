"""Manages logins. A change is stored, rendered, and confirmed once it is seen in force."""

from dataclasses import replace

from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import USER_ROLE_PREFIX
from chandlery.controller.passwords import secret_key
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes.instances import InstanceManager
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext

BREAK_GLASS = "breakglass"


class KubernetesLogins:
    """Implements `Logins` and `BreakGlass`."""

    def __init__(self, instances: InstanceManager) -> None:
        self._instances = instances
        self._workload, self._applier = instances.workload, instances.applier

    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        secrets = {**engine.secrets, secret_key(credential.role, "next"): password}
        return self._sync_logins(self._instances.new_context(replace(engine, secrets=secrets)))

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        visit = self._instances.new_context(engine)
        visit.state.users[username] = access
        return self._sync_logins(visit)

    def drop_user(self, engine: Engine, username: str) -> bool:
        visit = self._instances.new_context(engine)
        if visit.state.retained:
            return self._drop_user_of_retained_engine(visit, username)
        visit.state.users[username] = None
        return self._sync_logins(visit)

    def _drop_user_of_retained_engine(self, visit: ReconcileContext, username: str) -> bool:
        """Applies nothing but that change: nobody manages the engine's size or version any more."""
        access = visit.engine.secrets.get(secret_key(USER_ROLE_PREFIX + username, "access"))
        visit.state.users[username] = UserAccess(access or UserAccess.READ_ONLY)
        before = self._workload.build_manifests(visit.serving_instance())
        visit.state.users[username] = None
        visit.state_store.save()
        site = visit.serving_instance()
        self._applier.retry_failed_jobs(visit.live, site.name)
        self._applier.patch_differences(visit.live, before, self._workload.build_manifests(site))
        return self._workload.observe(site, visit.live).logins_applied

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        visit = self._instances.new_context(engine)
        visit.state.superuser_password = password
        if password:
            visit.state.users.pop(BREAK_GLASS, None)
        else:
            visit.state.users[BREAK_GLASS] = None
        return BREAK_GLASS if self._sync_logins(visit) else None

    def block_tenants(self, engine: Engine) -> bool:
        visit = self._instances.new_context(engine)
        visit.state.tenants_blocked = True
        return self._sync_logins(visit)

    def unblock_tenants(self, engine: Engine) -> None:
        visit = self._instances.new_context(engine)
        if visit.state.tenants_blocked:
            visit.state.tenants_blocked = False
            self._sync_logins(visit)

    def _sync_logins(self, visit: ReconcileContext) -> bool:
        site = visit.serving_instance()
        self._applier.retry_failed_jobs(visit.live, site.name)
        return self._instances.apply_and_observe(visit, site)[0].logins_applied
