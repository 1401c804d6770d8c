"""`Driver` for any workload. A request is noted, rendered, and true once it is seen in force."""

from contextlib import suppress
from dataclasses import replace

from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.kube.errors import Conflict, Invalid, NotFound
from chandlery.contract.kinds.service_status import Credential
from chandlery.contract.kinds.user import Access
from chandlery.contract.names import USER_ROLE
from chandlery.controller.passwords import key_of
from chandlery.controller.planes.interface import DriverError, Engine, Inspected, Progress, Request
from chandlery.controller.planes.kubernetes.copying import Copying
from chandlery.controller.planes.kubernetes.notes import DRILL, Errand
from chandlery.controller.planes.kubernetes.visit import Visit
from chandlery.controller.planes.kubernetes.workload import Errands, Sight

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
        if visit.notes.retained:
            return self._drop_user_of_kept_engine(visit, username)
        visit.notes.users[username] = None
        return self._has_logins(visit)

    def _drop_user_of_kept_engine(self, visit: Visit, username: str) -> bool:
        """Applies nothing but that change: nobody manages the engine's size or version any more."""
        access = visit.engine.secrets.get(key_of(USER_ROLE + username, "access"))
        visit.notes.users[username] = Access(access or Access.READ_ONLY)
        before = self._workload.desired(visit.serving_site())
        visit.notes.users[username] = None
        visit.notebook.save()
        site = visit.serving_site()
        self._applier.retry_failed_jobs(visit.live, site.name)
        self._applier.amend(visit.live, before, self._workload.desired(site))
        return self._workload.observe(site, visit.live).has_logins

    def inspect(self, engine: Engine) -> Inspected | None:
        visit = self._visit(engine)
        data_id = next((each for each in reversed(visit.notes.copies) if each != DRILL), None)
        if data_id is None:
            return None
        fixed = self._workload.fixed_parameters(visit.site(data_id), visit.live)
        shape = engine.configuration.model_copy(
            update={"data_id": data_id, "parameters": engine.configuration.parameters | fixed}
        )
        site = self._visit(replace(engine, configuration=shape)).serving_site()
        return Inspected(shape, self._observation(site, Sight()).credentials)

    def renew_privileges(self, engine: Engine) -> bool:
        visit = self._visit(engine)
        self._applier.amend(visit.live, [], self._workload.privileges(visit.serving_site()))
        return True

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

    def carry_out(self, engine: Engine, request: Request) -> Progress:
        visit, errands = self._visit(engine), self._workload.errands
        assert errands is not None
        notes = visit.notes
        if notes.errand is None or notes.errand.request.id != request.id:
            wishes = errands.wished(visit.serving_site(), visit.live, request)
            notes.errand, notes.wishes = Errand(request=request, before=notes.wishes), wishes
        if notes.errand.outcome == "":
            raise DriverError("It failed, and was taken back.")
        if notes.errand.outcome is None:
            self._grant_wishes(visit, errands)
            if not (progress := errands.progress(visit.serving_site(), visit.live, request)).done:
                return progress
            notes.errand.outcome = progress.message
            visit.notebook.save()
        return Progress(True, notes.errand.outcome)

    def take_back(self, engine: Engine, request: Request) -> None:
        visit, errands = self._visit(engine), self._workload.errands
        errand = visit.notes.errand
        if errands and errand and errand.request.id == request.id and errand.outcome is None:
            visit.notes.wishes = errands.taken_back(visit.serving_site(), request, errand.before)
            errand.outcome = ""
            visit.notebook.save()
            with suppress(DriverError):  # It may be why the operation failed.
                self._grant_wishes(visit, errands)

    def _grant_wishes(self, visit: Visit, errands: Errands) -> None:
        site = visit.serving_site()
        if self._keep(visit, site)[1] or visit.engine.frozen:
            raise DriverError("The service is frozen until a provider clears it.")
        for name, annotations in errands.pod_annotations(site, visit.live).items():
            uid = visit.live.get(POD, name)["metadata"]["uid"]
            # The UID keeps it off a pod that has taken that one's place meanwhile.
            changes = {"metadata": {"uid": uid, "annotations": annotations}}
            with suppress(NotFound, Conflict, Invalid):
                self._cluster.patch(POD, name, site.namespace, changes)

    def _has_logins(self, visit: Visit) -> bool:
        site = visit.serving_site()
        self._applier.retry_failed_jobs(visit.live, site.name)
        return self._keep(visit, site)[0].has_logins
