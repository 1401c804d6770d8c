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
        state, operation = visit.state, visit.state.custom_operation
        if operation is None or operation.request.id != request.id:
            desired = self._handler.desired_state_for(visit.serving_instance(), visit.live, request)
            operation = CustomOperation(request=request, previous_desired_state=state.desired_state)
            state.custom_operation, state.desired_state = operation, desired
        if operation.outcome == "":
            raise DriverError("It failed, and was taken back.")
        if operation.outcome is None:
            self._apply_desired_state(visit)
            progress = self._handler.progress(visit.serving_instance(), visit.live, request)
            if not progress.done:
                return progress
            operation.outcome = progress.message
            visit.state_store.save()
        return CustomOperationProgress(True, operation.outcome)

    def roll_back(self, engine: Engine, request: CustomOperationRequest) -> None:
        visit = self._instances.new_context(engine)
        operation = visit.state.custom_operation
        if operation and operation.request.id == request.id and operation.outcome is None:
            visit.state.desired_state = self._handler.desired_state_after_rollback(
                visit.serving_instance(), request, operation.previous_desired_state
            )
            operation.outcome = ""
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
