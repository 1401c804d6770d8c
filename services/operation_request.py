"""A user's request for an operation, before it becomes a ServiceOperation."""

import json
from dataclasses import dataclass

from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import Execution, ExecutionWindow, OperationSpec, Restore
from chandlery.contract.meta import Json, NameRef
from chandlery.contract.names import digest


@dataclass(frozen=True)
class OperationRequest:
    type: OperationType
    parameters: Json
    service_uid: str
    """The UID of the service that the user was looking at."""
    request_key: str
    reason: str = ""
    window: ExecutionWindow = ExecutionWindow.IMMEDIATE
    restore: Restore | None = None

    def to_spec(self, service_name: str) -> OperationSpec:
        restore = self.restore and self.restore.to_json()
        # A form that was changed and sent again is a new request.
        identity = [self.request_key, self.type, self.parameters, self.window, restore]
        return OperationSpec(
            service_ref=NameRef(name=service_name),
            service_uid=self.service_uid,
            type=self.type,
            idempotency_key=digest(json.dumps(identity, sort_keys=True), 32),
            parameters=self.parameters,
            restore=self.restore,
            execution=Execution(window=self.window),
        )
