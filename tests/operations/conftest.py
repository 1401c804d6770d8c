"""Services for the tests of operations.

A file's tests share `single`, `cluster` and `lab`, so they change only what no other test in the
file counts on. A test that changes more takes `own_single`, `own_cluster` or `own_lab`.
"""

import pytest

from tests.helpers import catalog, manifests
from tests.helpers.database import Database
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually


def _shared_and_own(name, make):
    return (
        pytest.fixture(make, scope="module", name=name),
        pytest.fixture(make, name=f"own_{name}"),
    )


def _database(**spec):
    def make(tenant, provider, admin):
        database = Database(tenant, provider, **spec)
        yield database
        admin.destroy(database.service)

    return make


def _lab(tenant, provider, admin):
    """Yields a database whose plan has little storage, allows break-glass and needs approval to
    rotate."""
    plan = catalog.plan_manifest(
        "postgresql-development",
        manifests.unique("lab"),
        capacity={"storage": "160Mi"},
        credentials={"allowBreakGlass": True},
    )
    plan["metadata"]["annotations"] = {}
    plan["spec"]["operations"]["autoApprove"].remove("RotateCredentials")
    admin.create(plan)
    database = Database(tenant, provider, plan=plan["metadata"]["name"])
    yield database
    admin.destroy(database.service)
    eventually(lambda: admin("delete", *object_args(plan)))


_single, _own_single = _shared_and_own(
    "single", _database(parameters={"postgresql": {"parameters": {"work_mem": "8MB"}}})
)
_cluster, _own_cluster = _shared_and_own(
    "cluster", _database(plan="postgresql-production", engineVersion="17.9")
)
_shared_lab, _own_lab = _shared_and_own("lab", _lab)
