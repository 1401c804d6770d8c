"""A running PostgreSQL service for tests of operations."""

from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.postgres import psql


class Database:
    """A running service with a row in it, which every operation must leave there."""

    def __init__(self, tenant, provider, role="owner", **spec):
        self.tenant, self.provider = tenant, provider
        self.service = tenant.create(manifests.service(manifests.unique("db"), **spec))
        self.name = self.service["metadata"]["name"]
        self.binding = tenant.create(manifests.binding(self.service, role))["metadata"]["name"]
        # A longer timeout than usual, since the engine may have to be downloaded.
        tenant("wait", *object_args(self.service), "--for=condition=Ready", "--timeout=300s")
        self.login = tenant.secret(self.binding)
        self.fill()

    def fill(self):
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
        """Approves the operation if it needs approval, and returns its final status."""

        def awaits_approval(stored):
            return stored.get("status", {}).get("phase") == "AwaitingApproval"

        def is_evaluated(stored):
            status = stored.get("status", {})
            return {"startedAt", "completedAt"} & status.keys() or awaits_approval(stored)

        if awaits_approval(self.tenant.until(operation, is_evaluated)):
            self.provider.annotate(operation, {manifests.APPROVED: "true"})
        # A longer timeout than usual, since a release may have to be downloaded.
        self.tenant.attempt(
            "wait",
            *object_args(operation),
            "--for=jsonpath={.status.completedAt}",
            "--timeout=300s",
        )
        return self.tenant.find(operation)["status"]

    def run(self, type_, **parameters):
        status = self.request(type_, **parameters)
        assert status["phase"] == "Succeeded", status
        return status

    def declare(self, **parameters):
        self.tenant.patch(self.service, {"spec": {"parameters": parameters}})

    def drill(self):
        self.tenant.annotate(self.service, {"chandlery.internal/drill": "true"})

        def is_over(stored):
            requested = "chandlery.internal/drill" in stored["metadata"].get("annotations", {})
            return not requested and "completedAt" in stored["status"].get("lastDrill", {})

        return self.tenant.until(self.service, is_over)

    def page(self, tab=""):
        return f"/p/acme-shop/services/{self.name}/{tab}"

    def is_intact(self):
        """Returns whether the original row is still there, and the table accepts writes."""
        return self.sql("INSERT INTO kept VALUES ('after'); SELECT max(word) FROM kept") == "before"
