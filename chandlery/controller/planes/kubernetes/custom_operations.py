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
        context = self._instances.new_context(engine)
        state, operation = context.state, context.state.custom_operation
        if operation is None or operation.request.id != request.id:
            desired = self._handler.desired_state_for(
                context.serving_instance(), context.live, request
            )
            operation = CustomOperation(request=request, previous_desired_state=state.desired_state)
            state.custom_operation, state.desired_state = operation, desired
        if operation.outcome == "":
            raise DriverError("The operation failed and was rolled back.")
        if operation.outcome is None:
            self._apply_desired_state(context)
            progress = self._handler.progress(context.serving_instance(), context.live, request)
            if not progress.done:
                return progress
            operation.outcome = progress.message
            context.state_store.save()
        return CustomOperationProgress(True, operation.outcome)

    def roll_back(self, engine: Engine, request: CustomOperationRequest) -> None:
        context = self._instances.new_context(engine)
        operation = context.state.custom_operation
        if operation and operation.request.id == request.id and operation.outcome is None:
            context.state.desired_state = self._handler.desired_state_after_rollback(
                context.serving_instance(), request, operation.previous_desired_state
            )
            operation.outcome = ""
            context.state_store.save()
            with suppress(DriverError):  # It may be why the operation failed.
                self._apply_desired_state(context)

    def _apply_desired_state(self, context: ReconcileContext) -> None:
        instance = context.serving_instance()
        if self._instances.apply_and_observe(context, instance)[1] or context.engine.frozen:
            raise DriverError("The service is frozen until a provider clears it.")
        for name, annotations in self._handler.pod_annotations(instance, context.live).items():
            uid = context.live.get(POD, name)["metadata"]["uid"]
            # The UID keeps it off a pod that has taken that one's place meanwhile.
            changes = {"metadata": {"uid": uid, "annotations": annotations}}
            with suppress(NotFoundError, ConflictError, InvalidRequestError):
                self._instances.cluster.patch(POD, name, instance.namespace, changes)
