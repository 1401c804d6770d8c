from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.controller.operations import reconfigure
from chandlery.controller.operations.backup import Backup
from chandlery.controller.operations.custom import Custom
from chandlery.controller.operations.primary import MovePrimary
from chandlery.controller.operations.replace_data import MajorUpgrade, RestoreInPlace
from chandlery.controller.operations.rotate import RotateCredentials
from chandlery.controller.operations.turn import Runner

RUNNERS: dict[Type, Runner] = {
    **dict.fromkeys(reconfigure.TYPES, reconfigure.Reconfigure()),
    Type.BACKUP: Backup(),
    Type.SWITCHOVER: MovePrimary(),
    Type.FAILOVER: MovePrimary(),
    Type.ROTATE_CREDENTIALS: RotateCredentials(),
    Type.MAJOR_UPGRADE: MajorUpgrade(),
    Type.RESTORE_IN_PLACE: RestoreInPlace(),
    Type.CUSTOM: Custom(),
}


def runner_for(type_: Type, service: ManagedService) -> Runner:
    pins = service.status.pins
    rolls = type_ is Type.MAJOR_UPGRADE and pins and pins.rolling_lines
    return RUNNERS[Type.MINOR_UPGRADE if rolls else type_]
