"""Manages logins. A change is stored, rendered, and confirmed once it is seen in force."""

from dataclasses import replace

from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import USER_ROLE_PREFIX
from chandlery.controller.passwords import secret_key
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes.instances import InstanceManager
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext


class KubernetesLogins:
    """Implements `Logins` and `BreakGlass`."""

    def __init__(self, instances: InstanceManager) -> None:
        self._instances = instances
        self._workload, self._applier = instances.workload, instances.applier

    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        secrets = {**engine.secrets, secret_key(credential.role, "next"): password}
        return self._sync_logins(self._instances.new_context(replace(engine, secrets=secrets)))

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        context = self._instances.new_context(engine)
        context.state.users[username] = access
        return self._sync_logins(context)

    def drop_user(self, engine: Engine, username: str) -> bool:
        context = self._instances.new_context(engine)
        if context.state.retained:
            return self._drop_user_of_retained_engine(context, username)
        context.state.users[username] = None
        return self._sync_logins(context)

    def _drop_user_of_retained_engine(self, context: ReconcileContext, username: str) -> bool:
        """Applies nothing but that change: nobody manages the engine's size or version any more."""
        access = context.engine.secrets.get(secret_key(USER_ROLE_PREFIX + username, "access"))
        context.state.users[username] = UserAccess(access or UserAccess.READ_ONLY)
        before = self._workload.build_manifests(context.serving_instance())
        context.state.users[username] = None
        context.state_store.save()
        instance = context.serving_instance()
        self._applier.retry_failed_jobs(context.live, instance.name)
        after = self._workload.build_manifests(instance)
        self._applier.patch_differences(context.live, before, after)
        return self._workload.observe(instance, context.live).logins_applied

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        context = self._instances.new_context(engine)
        username, context.state.superuser_password = self._workload.break_glass_login, password
        if password:
            context.state.users.pop(username, None)
        else:
            context.state.users[username] = None
        return username if self._sync_logins(context) else None

    def block_tenants(self, engine: Engine) -> bool:
        context = self._instances.new_context(engine)
        context.state.tenants_blocked = True
        return self._sync_logins(context)

    def unblock_tenants(self, engine: Engine) -> None:
        context = self._instances.new_context(engine)
        if context.state.tenants_blocked:
            context.state.tenants_blocked = False
            self._sync_logins(context)

    def _sync_logins(self, context: ReconcileContext) -> bool:
        instance = context.serving_instance()
        self._applier.retry_failed_jobs(context.live, instance.name)
        return self._instances.apply_and_observe(context, instance)[0].logins_applied
