from datetime import timedelta

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.rules.first_backup import first_backup_due
from tests.helpers import fleet


def test_a_first_backup_is_due_soon_after_creation_unless_the_service_has_its_own():
    service, namesake = fleet.service(), fleet.service()
    service.metadata.creation_timestamp = service.created_at
    own, others = (ServiceBackup.parse(fleet.backup(owner)) for owner in (service, namesake))
    assert first_backup_due(service, [others]) == service.created_at + timedelta(minutes=5)
    assert first_backup_due(service, [others, own]) is None
