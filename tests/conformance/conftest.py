"""Fixtures that provide a running service of every class."""

import pytest

from chandlery.adapters.tools import find_system_program
from tests.conformance.clients import CLASSES
from tests.helpers import manifests
from tests.helpers.database import Database
from tests.helpers.stack import Stack, temporary_folder


class ServiceUnderTest(Database):
    """A running service of one class. `words` lists what has been written to it."""

    def __init__(self, stack, class_name):
        self.stack, self.class_name = stack, class_name
        self.plan, self.client = CLASSES[class_name]
        self.family, self.words = class_name.partition("-")[0], ["first"]
        self.spec = {"plan": self.plan, "classRef": {"name": class_name}}
        tenant, provider = stack.kubectl("tenant"), stack.kubectl("provider")
        super().__init__(tenant, provider, role=self.client.roles[0], **self.spec)

    def fill(self):
        self.client.prepare(self.login)
        self.client.write(self.login, "first")

    def write(self, word):
        self.client.write(self.login, word)
        self.words = sorted([*self.words, word])

    def login_to(self, service, role=None):
        return self.tenant.credential(service, role or self.client.roles[0])

    def back_up(self):
        return self.tenant.named("servicebackup", self.run("Backup")["result"]["backupName"])

    def restore(self, backup, **target):
        copy = manifests.service(manifests.unique("copy"), **self.spec)
        spec = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
        version = backup["status"]["recovery"]["source"]["engineVersion"]
        request = {
            "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
            "target": spec | {"name": copy["metadata"]["name"], "engineVersion": version, **target},
        }
        operation = manifests.operation(self.service, "RestoreToNew", restore=request)
        return self.finish(self.tenant.create(operation)), self.tenant.find(copy)


@pytest.fixture(scope="module")
def own_stack():
    """Starts a stack for each file, since tests stop its controller or the whole stack."""
    with temporary_folder() as folder, Stack(folder) as running:
        yield running.start("--demo")


@pytest.fixture(scope="module")
def get_subject(own_stack):
    subjects = {}

    def find(class_name):
        if missing := [
            program for program in CLASSES[class_name][1].needs if not find_system_program(program)
        ]:
            pytest.skip(f"This system has no {missing[0]}. scripts/test installs it on Debian.")
        if class_name not in subjects:
            subjects[class_name] = ServiceUnderTest(own_stack, class_name)
        return subjects[class_name]

    return find


# PostgreSQL has its own tests, and the others share a driver with a class that is not long.
_LONG = ("postgresql", "valkey-ha", "mysql", "clickhouse")


@pytest.fixture(
    params=[pytest.param(name, marks=[pytest.mark.long] * (name in _LONG)) for name in CLASSES]
)
def subject(request, get_subject):
    return get_subject(request.param)


@pytest.fixture
def create_subject(own_stack):
    """Creates services for a test whose changes would break a shared one."""
    subjects = []
    yield (
        lambda class_name: subjects.append(ServiceUnderTest(own_stack, class_name)) or subjects[-1]
    )
    for subject in subjects:
        subject.tenant.destroy(subject.service)
