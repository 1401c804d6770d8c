"""Runs a workload's `Custom` operations by changing the desired state that it is rendered from."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.kube.errors import ConflictError, InvalidRequestError, NotFoundError
from chandlery.controller.planes.interface import (
    CustomOperationProgress,
    CustomOperationRequest,
    DriverError,
    Engine,
)
from chandlery.controller.planes.kubernetes.driver_state import CustomOperation
from chandlery.controller.planes.kubernetes.instances import InstanceManager
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext
from chandlery.controller.planes.kubernetes.workload import CustomOperationHandler


class KubernetesCustomOperations:
    def __init__(self, instances: InstanceManager, handler: CustomOperationHandler) -> None:
        self._instances, self._handler = instances, handler

    def run(self, engine: Engine, request: CustomOperationRequest) -> CustomOperationProgress:
        visit = self._instances.new_context(engine)
        notes = visit.state
        if notes.errand is None or notes.errand.request.id != request.id:
            wishes = self._handler.desired_state_for(visit.serving_instance(), visit.live, request)
            notes.errand, notes.wishes = (
                CustomOperation(request=request, before=notes.wishes),
                wishes,
            )
        if notes.errand.outcome == "":
            raise DriverError("It failed, and was taken back.")
        if notes.errand.outcome is None:
            self._apply_desired_state(visit)
            if not (
                progress := self._handler.progress(visit.serving_instance(), visit.live, request)
            ).done:
                return progress
            notes.errand.outcome = progress.message
            visit.state_store.save()
        return CustomOperationProgress(True, notes.errand.outcome)

    def roll_back(self, engine: Engine, request: CustomOperationRequest) -> None:
        visit = self._instances.new_context(engine)
        errand = visit.state.errand
        if errand and errand.request.id == request.id and errand.outcome is None:
            visit.state.wishes = self._handler.desired_state_after_rollback(
                visit.serving_instance(), request, errand.before
            )
            errand.outcome = ""
            visit.state_store.save()
            with suppress(DriverError):  # It may be why the operation failed.
                self._apply_desired_state(visit)

    def _apply_desired_state(self, visit: ReconcileContext) -> None:
        site = visit.serving_instance()
        if self._instances.apply_and_observe(visit, site)[1] or visit.engine.frozen:
            raise DriverError("The service is frozen until a provider clears it.")
        for name, annotations in self._handler.pod_annotations(site, visit.live).items():
            uid = visit.live.get(POD, name)["metadata"]["uid"]
            # The UID keeps it off a pod that has taken that one's place meanwhile.
            changes = {"metadata": {"uid": uid, "annotations": annotations}}
            with suppress(NotFoundError, ConflictError, InvalidRequestError):
                self._instances.cluster.patch(POD, name, site.namespace, changes)
