import pytest

from chandlery.adapters.tools import find_system_program
from tests.conformance.clients import CLASSES
from tests.helpers import manifests
from tests.helpers.database import Database
from tests.helpers.stack import Stack, open_folder


class Subject(Database):
    """One class's service. `words` is what has been written to it."""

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
    """One for each file, since tests stop its controller or all of it."""
    with open_folder() as folder, Stack(folder) as running:
        yield running.start("--demo")


@pytest.fixture(scope="module")
def subject_of(own_stack):
    made = {}

    def find(class_name):
        if absent := [
            each for each in CLASSES[class_name][1].needs if not find_system_program(each)
        ]:
            pytest.skip(f"This system has no {absent[0]}. scripts/test installs it on Debian.")
        if class_name not in made:
            made[class_name] = Subject(own_stack, class_name)
        return made[class_name]

    return find


# PostgreSQL has tests of its own for all of it, and the others share their driver with one here.
_LONG = ("postgresql", "valkey-ha", "mysql", "clickhouse")


@pytest.fixture(
    params=[pytest.param(each, marks=[pytest.mark.long] * (each in _LONG)) for each in CLASSES]
)
def subject(request, subject_of):
    return subject_of(request.param)


@pytest.fixture
def own_subject(own_stack):
    """Makes services for a test that changes more than others could bear."""
    made = []
    yield lambda class_name: made.append(Subject(own_stack, class_name)) or made[-1]
    for subject in made:
        subject.tenant.destroy(subject.service)
