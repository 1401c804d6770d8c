"""Maps each operation type to its runner."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.controller.operations import reconfigure
from chandlery.controller.operations.backup import BackupRunner
from chandlery.controller.operations.base import OperationRunner
from chandlery.controller.operations.custom import CustomOperationRunner
from chandlery.controller.operations.replace_data import MajorUpgradeRunner, RestoreInPlaceRunner
from chandlery.controller.operations.rotate import RotateCredentialsRunner
from chandlery.controller.operations.switchover import SwitchoverRunner

RUNNERS: dict[Type, OperationRunner] = {
    **dict.fromkeys(reconfigure.OPERATION_TYPES, reconfigure.ReconfigureRunner()),
    Type.BACKUP: BackupRunner(),
    Type.SWITCHOVER: SwitchoverRunner(),
    Type.FAILOVER: SwitchoverRunner(),
    Type.ROTATE_CREDENTIALS: RotateCredentialsRunner(),
    Type.MAJOR_UPGRADE: MajorUpgradeRunner(),
    Type.RESTORE_IN_PLACE: RestoreInPlaceRunner(),
    Type.CUSTOM: CustomOperationRunner(),
}


def get_runner(type_: Type, service: ManagedService) -> OperationRunner:
    pins = service.status.pins
    rolling = type_ is Type.MAJOR_UPGRADE and pins and pins.rolling_lines
    return RUNNERS[Type.MINOR_UPGRADE if rolling else type_]
