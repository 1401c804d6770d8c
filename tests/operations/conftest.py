import pytest

from tests.support import catalog, manifests
from tests.support.kubectl import at
from tests.support.postgres import psql
from tests.support.waiting import eventually


class Database:
    """A running service with a row in it, which every operation must leave there."""

    def __init__(self, tenant, provider, **spec):
        self.tenant, self.provider = tenant, provider
        self.service = tenant.create(manifests.service(manifests.unique("db"), **spec))
        self.name = self.service["metadata"]["name"]
        self.binding = tenant.create(manifests.binding(self.service))["metadata"]["name"]
        tenant.until_phase(self.service, "Ready")
        self.login = tenant.secret(self.binding)
        self.sql("CREATE TABLE kept AS SELECT 'before' AS word")

    def sql(self, statement):
        return psql(self.login, statement)

    @property
    def status(self):
        return self.tenant.find(self.service)["status"]

    def request(self, type_, **parameters):
        return self.finish(
            self.tenant.create(manifests.operation(self.service, type_, parameters=parameters))
        )

    def finish(self, operation):
        """Approves it where that is needed, and returns its final status."""

        def waits_or_ended(stored):
            status = stored.get("status", {})
            return "completedAt" in status or status.get("phase") == "AwaitingApproval"

        if "completedAt" not in self.tenant.until(operation, waits_or_ended)["status"]:
            self.provider.annotate(operation, {manifests.APPROVED: "true"})
        # With more patience than usual: it may have a release to download.
        self.tenant.attempt(
            "wait", *at(operation), "--for=jsonpath={.status.completedAt}", "--timeout=300s"
        )
        return self.tenant.find(operation)["status"]

    def run(self, type_, **parameters):
        status = self.request(type_, **parameters)
        assert status["phase"] == "Succeeded", status
        return status

    def declare(self, **parameters):
        self.tenant.patch(self.service, {"spec": {"parameters": parameters}})

    def page(self, tab=""):
        return f"/p/acme-shop/services/{self.name}/{tab}"

    def is_whole(self):
        return self.sql("INSERT INTO kept VALUES ('after'); SELECT max(word) FROM kept") == "before"


def _database(name, **spec):
    @pytest.fixture(scope="module", name=name)
    def database(tenant, provider, admin):
        made = Database(tenant, provider, **spec)
        yield made
        admin.destroy(made.service)

    return database


@pytest.fixture(scope="module")
def lab(tenant, provider, admin):
    """On a plan with little storage, that allows break-glass and has rotation approved."""
    plan = catalog.plan_manifest(
        "postgresql-development",
        manifests.unique("lab"),
        capacity={"storage": "160Mi"},
        credentials={"allowBreakGlass": True},
    )
    plan["metadata"]["annotations"] = {}
    plan["spec"]["operations"]["autoApprove"].remove("RotateCredentials")
    admin.create(plan)
    made = Database(tenant, provider, plan=plan["metadata"]["name"])
    yield made
    admin.destroy(made.service)
    eventually(lambda: admin("delete", *at(plan)))


_single = _database("single", parameters={"postgresql": {"parameters": {"work_mem": "8MB"}}})
_cluster = _database("cluster", plan="postgresql-production", engineVersion="17.9")
