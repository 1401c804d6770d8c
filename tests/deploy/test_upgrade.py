"""Upgrading and uninstalling the chart, which leaves no installation for other tests."""

import re

import pytest

from chandlery.contract.names import SYSTEM_NAMESPACE
from tests.deploy.test_running import doctor, judged_service

pytestmark = pytest.mark.long


def test_an_upgrade_migrates_again_and_uninstalling_keeps_what_tenants_have(site, values, lead):
    site.release(values | {"web": {"replicas": 3}})
    site.scale_up("web")
    assert len(site.pods("web")) == 3
    service = judged_service(site)
    site.helm("uninstall", "chandlery")
    assert site.admin.items("deployments", "-n", SYSTEM_NAMESPACE) == []
    assert "deletionTimestamp" not in site.admin.find(service)["metadata"]
    assert site.admin.items("serviceaccounts", "-n", "chandlery-users")
    missing = "Missing: .*ServiceAccount chandlery-system/chandlery-console"
    assert re.search(missing, doctor(site).stdout)
    site.release(values)
    assert re.search(r"ok +RBAC +All", doctor(site).stdout)
