from contract.kinds import ManagedService
from contract.kinds.common import OperationType as Type
from runtime.operations import reconfigure
from runtime.operations.backup import Backup
from runtime.operations.custom import Custom
from runtime.operations.primary import MovePrimary
from runtime.operations.replace_data import MajorUpgrade, RestoreInPlace
from runtime.operations.rotate import RotateCredentials
from runtime.operations.turn import Runner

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
