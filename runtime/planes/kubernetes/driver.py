"""`Driver` for any workload. A request is noted, rendered, and true once it is seen in force."""

from dataclasses import replace

from contract.kinds.service_status import Credential
from contract.kinds.user import Access
from runtime.passwords import key_of
from runtime.planes.interface import Engine
from runtime.planes.kubernetes.copying import Copying
from runtime.planes.kubernetes.visit import Visit

BREAK_GLASS = "breakglass"


class KubernetesDriver(Copying):
    def set_password(self, engine: Engine, credential: Credential, password: str) -> bool:
        secrets = {**engine.secrets, key_of(credential.role, "next"): password}
        return self._has_logins(self._visit(replace(engine, secrets=secrets)))

    def set_user(self, engine: Engine, username: str, password: str, access: Access) -> bool:
        visit = self._visit(engine)
        visit.notes.users[username] = access
        return self._has_logins(visit)

    def drop_user(self, engine: Engine, username: str) -> bool:
        visit = self._visit(engine)
        visit.notes.users[username] = None
        return self._has_logins(visit)

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        visit = self._visit(engine)
        visit.notes.superuser = password
        if password:
            visit.notes.users.pop(BREAK_GLASS, None)
        else:
            visit.notes.users[BREAK_GLASS] = None
        return BREAK_GLASS if self._has_logins(visit) else None

    def shut_out_tenants(self, engine: Engine) -> bool:
        visit = self._visit(engine)
        visit.notes.closed = True
        return self._has_logins(visit)

    def let_in_tenants(self, engine: Engine) -> None:
        visit = self._visit(engine)
        if visit.notes.closed:
            visit.notes.closed = False
            self._has_logins(visit)

    def stop_archiving(self, engine: Engine) -> None:
        visit = self._visit(engine)
        visit.notes.retained = True
        if visit.has_data(site := visit.serving_site()):
            self._keep(visit, site)

    def move_primary(self, engine: Engine, old: str, new: str, *, by_force: bool) -> None:
        visit = self._visit(engine)
        site = visit.serving_site()
        if promotion := self._workload.promotion(site, visit.live, new):
            api, status = promotion
            version = visit.live.get(api, site.name)["metadata"]["resourceVersion"]
            changes = {"metadata": {"resourceVersion": version}, "status": status}
            self._cluster.patch(api, site.name, site.namespace, changes, part="status")

    def _has_logins(self, visit: Visit) -> bool:
        site = visit.serving_site()
        self._applier.retry_failed_jobs(visit.live, site.name)
        return self._keep(visit, site)[0].has_logins
