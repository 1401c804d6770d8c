"""Syncs of a real MySQL table, each row with one ConfigMap, on the real API server."""

from uuid import uuid4

from prometheus_client.parser import text_string_to_metric_families

from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.names import Annotation
from tests.bench.figures import Figure, median_seconds, seconds, wait
from tests.helpers.broker import BROKER_NETWORKS
from tests.helpers.mysql_server import MysqlServer
from tests.helpers.stack import Stack, temporary_folder
from tests.registry.customers import Customers, entry

_FEW, _MANY = 1000, 10_000


class Table:
    def __init__(self, stack, server):
        self.admin, self.cluster = stack.kubectl("admin"), Cluster(stack.home / "admin.kubeconfig")
        self.customers, self.rows = Customers(server, self.admin, interval="24h"), 0
        self.customers.template(configMaps=[entry("settings")])
        self.customers.until(
            lambda status: status.get("referencingTemplates") and "lastSyncAt" in status
        )
        self.key = TenantRegistry.API, self.customers.name, self.customers.namespace

    def sync(self):
        """Requests a sync, and waits until the controller has recorded the outcome."""
        self.cluster.patch(*self.key, {"metadata": {"annotations": {Annotation.SYNC: uuid4().hex}}})
        wait(
            lambda: (
                not TenantRegistry.parse(self.cluster.get(*self.key)).annotation(Annotation.SYNC)
            )
        )

    def grow_to(self, rows):
        """Adds rows, and returns the seconds per new row until all Tenants are ready."""
        added, self.rows = range(self.rows, rows), rows
        self.customers.add(*(f"c{number}" for number in added))

        def settle():
            self.cluster.patch(*self.key, {"metadata": {"annotations": {Annotation.SYNC: "grow"}}})
            wait(lambda: self.cluster.get(*self.key)["status"]["ready"] == rows, pause=0.5)

        return seconds(settle) / len(added)

    def writes(self):
        """Counts mutating requests for Tenants, from the API server's metrics."""
        families = text_string_to_metric_families(self.admin("get", "--raw", "/metrics"))
        [requests] = (family for family in families if family.name == "apiserver_request")
        return sum(
            sample.value
            for sample in requests.samples
            if sample.labels["resource"] == "tenants"
            and sample.labels["verb"] not in ("GET", "LIST", "WATCH")
        )


def measure(runs):
    # A thousand rows add little to what every sync costs, so that needs more runs to show.
    runs *= 3
    with (
        temporary_folder() as folder,
        temporary_folder() as data,
        Stack(folder, settings=BROKER_NETWORKS) as stack,
        MysqlServer(data) as server,
    ):
        table = Table(stack.start("--demo"), server)
        empty = median_seconds(table.sync, runs)
        first, few = table.grow_to(_FEW), median_seconds(table.sync, runs)
        further, before = table.grow_to(_MANY), table.writes()
        many, written = median_seconds(table.sync, runs), table.writes() - before
    assert before >= _MANY, "The count of writes does not count them."
    yield Figure("Tenants written by syncs of 10,000 unchanged rows", written, "", most=0)
    yield Figure("A sync of an empty table", empty)
    yield Figure("A sync of 10,000 unchanged rows", many, "s", few, "1,000 rows")
    per_row_many, per_row_few = (many - empty) / _MANY * 1e6, (few - empty) / _FEW * 1e6
    yield Figure("Beyond that, each of 10,000", per_row_many, "µs", per_row_few, "of 1,000", 1.5)
    against = "each of the first 1,000"
    yield Figure(
        "Each new row up to 10,000, to Ready", further * 1e3, "ms", first * 1e3, against, 1.5
    )
