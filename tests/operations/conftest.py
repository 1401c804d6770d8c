import pytest

from tests.helpers import catalog, manifests
from tests.helpers.database import Database
from tests.helpers.kubectl import at
from tests.helpers.waiting import eventually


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
