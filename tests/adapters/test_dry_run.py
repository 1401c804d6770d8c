"""What `DryRunRepository` sends to the API server."""

import pytest

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.dry_run import DryRunRepository
from chandlery.adapters.kube.repository import DesiredStateRepository
from chandlery.contract.kinds import ManagedService
from tests.helpers import catalog, manifests

STORED = catalog.stored(manifests.service("orders"))
SERVICE = ManagedService.parse(STORED)
WRITES = {
    "create": (SERVICE,),
    "edit": (SERVICE, {"spec": {"deletionProtection": True}}),
    "delete": (SERVICE,),
    "create_secret": ("acme-shop", "login", {"password": "sesame"}),
    "delete_secret": ("acme-shop", "login"),
}


class RecordingCluster(Cluster):
    """Has no connection. It keeps the options of each write, and answers with one service."""

    def __init__(self):
        self.writes = []

    def request(self, method, path, body=None, query=None, content_type=""):
        if method != "GET":
            self.writes.append(body if method == "DELETE" else query)
        return STORED


def test_every_write_method_is_checked():
    public = {name for name in vars(DesiredStateRepository) if not name.startswith("_")}
    assert public == {*WRITES, "fetch", "dry_run_edit"}


@pytest.mark.parametrize("method", WRITES)
@pytest.mark.parametrize("repository", [DesiredStateRepository, DryRunRepository])
def test_a_write_is_sent_as_a_dry_run_only_in_a_dry_run(repository, method):
    cluster = RecordingCluster()
    getattr(repository(cluster, "someone"), method)(*WRITES[method])
    [options] = cluster.writes
    assert bool(options.get("dryRun")) == (repository is DryRunRepository)


def test_a_dry_run_deletion_has_the_preconditions_of_a_real_one():
    cluster = RecordingCluster()
    DryRunRepository(cluster, "someone").delete(SERVICE, if_unchanged=True)
    assert cluster.writes[0]["preconditions"] == {
        "uid": SERVICE.uid,
        "resourceVersion": SERVICE.metadata.resource_version,
    }
