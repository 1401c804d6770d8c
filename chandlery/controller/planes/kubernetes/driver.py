"""`Driver` for any workload. A request is noted, rendered, and true once it is seen in force."""

from contextlib import suppress
from dataclasses import replace

from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.kube.errors import ConflictError, InvalidRequestError, NotFoundError
from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import USER_ROLE_PREFIX
from chandlery.controller.passwords import secret_key
from chandlery.controller.planes.interface import (
    CustomOperationProgress,
    CustomOperationRequest,
    DriverError,
    Engine,
    InspectionResult,
)
from chandlery.controller.planes.kubernetes.backup_driver import KubernetesBackupDriver
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID, CustomOperation
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext
from chandlery.controller.planes.kubernetes.workload import CustomOperationHandler, ObservedState

BREAK_GLASS = "breakglass"


class KubernetesDriver(KubernetesBackupDriver):
    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        secrets = {**engine.secrets, secret_key(credential.role, "next"): password}
        return self._sync_logins(self._new_context(replace(engine, secrets=secrets)))

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        visit = self._new_context(engine)
        visit.state.users[username] = access
        return self._sync_logins(visit)

    def drop_user(self, engine: Engine, username: str) -> bool:
        visit = self._new_context(engine)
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

    def inspect(self, engine: Engine) -> InspectionResult | None:
        visit = self._new_context(engine)
        data_id = next(
            (each for each in reversed(visit.state.copies) if each != DRILL_DATA_ID), None
        )
        if data_id is None:
            return None
        fixed = self._workload.read_login_parameters(visit.build_instance(data_id), visit.live)
        shape = engine.configuration.model_copy(
            update={"data_id": data_id, "parameters": engine.configuration.parameters | fixed}
        )
        site = self._new_context(replace(engine, configuration=shape)).serving_instance()
        return InspectionResult(shape, self._build_observation(site, ObservedState()).credentials)

    def renew_privileges(self, engine: Engine) -> bool:
        visit = self._new_context(engine)
        self._applier.patch_differences(
            visit.live, [], self._workload.build_privilege_manifests(visit.serving_instance())
        )
        return True

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        visit = self._new_context(engine)
        visit.state.superuser = password
        if password:
            visit.state.users.pop(BREAK_GLASS, None)
        else:
            visit.state.users[BREAK_GLASS] = None
        return BREAK_GLASS if self._sync_logins(visit) else None

    def block_tenants(self, engine: Engine) -> bool:
        visit = self._new_context(engine)
        visit.state.closed = True
        return self._sync_logins(visit)

    def unblock_tenants(self, engine: Engine) -> None:
        visit = self._new_context(engine)
        if visit.state.closed:
            visit.state.closed = False
            self._sync_logins(visit)

    def stop_archiving(self, engine: Engine) -> None:
        visit = self._new_context(engine)
        visit.state.retained = True
        if visit.has_data(site := visit.serving_instance()):
            self._apply_and_observe(visit, site)

    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        visit = self._new_context(engine)
        site = visit.serving_instance()
        if promotion := self._workload.build_promotion_patch(site, visit.live, new):
            api, status = promotion
            version = visit.live.get(api, site.name)["metadata"]["resourceVersion"]
            changes = {"metadata": {"resourceVersion": version}, "status": status}
            self._cluster.patch(api, site.name, site.namespace, changes, subresource="status")

    def run_custom_operation(
        self, engine: Engine, request: CustomOperationRequest
    ) -> CustomOperationProgress:
        visit, errands = self._new_context(engine), self._workload.custom_operations
        assert errands is not None
        notes = visit.state
        if notes.errand is None or notes.errand.request.id != request.id:
            wishes = errands.desired_state_for(visit.serving_instance(), visit.live, request)
            notes.errand, notes.wishes = (
                CustomOperation(request=request, before=notes.wishes),
                wishes,
            )
        if notes.errand.outcome == "":
            raise DriverError("It failed, and was taken back.")
        if notes.errand.outcome is None:
            self._apply_desired_state(visit, errands)
            if not (
                progress := errands.progress(visit.serving_instance(), visit.live, request)
            ).done:
                return progress
            notes.errand.outcome = progress.message
            visit.state_store.save()
        return CustomOperationProgress(True, notes.errand.outcome)

    def roll_back_custom_operation(self, engine: Engine, request: CustomOperationRequest) -> None:
        visit, errands = self._new_context(engine), self._workload.custom_operations
        errand = visit.state.errand
        if errands and errand and errand.request.id == request.id and errand.outcome is None:
            visit.state.wishes = errands.desired_state_after_rollback(
                visit.serving_instance(), request, errand.before
            )
            errand.outcome = ""
            visit.state_store.save()
            with suppress(DriverError):  # It may be why the operation failed.
                self._apply_desired_state(visit, errands)

    def _apply_desired_state(
        self, visit: ReconcileContext, errands: CustomOperationHandler
    ) -> None:
        site = visit.serving_instance()
        if self._apply_and_observe(visit, site)[1] or visit.engine.frozen:
            raise DriverError("The service is frozen until a provider clears it.")
        for name, annotations in errands.pod_annotations(site, visit.live).items():
            uid = visit.live.get(POD, name)["metadata"]["uid"]
            # The UID keeps it off a pod that has taken that one's place meanwhile.
            changes = {"metadata": {"uid": uid, "annotations": annotations}}
            with suppress(NotFoundError, ConflictError, InvalidRequestError):
                self._cluster.patch(POD, name, site.namespace, changes)

    def _sync_logins(self, visit: ReconcileContext) -> bool:
        site = visit.serving_instance()
        self._applier.retry_failed_jobs(visit.live, site.name)
        return self._apply_and_observe(visit, site)[0].logins_applied
