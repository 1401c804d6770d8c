"""Upgrading and uninstalling the chart, which leaves no installation for other tests."""

import re

import pytest

from chandlery.contract.names import SYSTEM_NAMESPACE
from tests.deploy.test_running import create_reconciled_service, doctor

pytestmark = pytest.mark.long


def test_an_upgrade_migrates_again_and_uninstalling_keeps_what_tenants_have(
    installation, values, lead
):
    installation.release(values | {"web": {"replicas": 3}})
    installation.scale_up("web")
    assert len(installation.pods("web")) == 3
    service = create_reconciled_service(installation)
    installation.helm("uninstall", "chandlery")
    assert installation.admin.items("deployments", "-n", SYSTEM_NAMESPACE) == []
    assert "deletionTimestamp" not in installation.admin.find(service)["metadata"]
    assert installation.admin.items("serviceaccounts", "-n", "chandlery-users")
    missing = "Missing: .*ServiceAccount chandlery-system/chandlery-console"
    assert re.search(missing, doctor(installation).stdout)
    installation.release(values)
    assert re.search(r"ok +RBAC +All", doctor(installation).stdout)
