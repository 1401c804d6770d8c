"""The service under test, and the description of a plan that the lifecycle tests run."""

from dataclasses import dataclass, field

from chandlery.adapters.kube.builtin import JOB, NETWORK_POLICY, POD, SECRET, SERVICE, VOLUME_CLAIM
from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.names import Label
from chandlery.contract.telemetry import ChartPeriod
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.families.registry import FAMILIES
from tests.helpers import manifests
from tests.kubernetes.environment import PROJECT


@dataclass(frozen=True)
class Case:
    """Describes how the lifecycle tests exercise one plan."""

    family: str
    plan: str
    class_name: str
    simulate: object
    """The fake operator, which is called with the `Simulator` in each round."""
    keys: frozenset
    """The keys of a delivered Secret."""
    requests: dict
    """Parameters for each operation that the plan offers, in the order to run them, but for
    backups, restores and rotation, which the suite knows."""
    drift: tuple
    """A kind that the workload renders, and a change to such an object that must be undone."""
    spec: dict = field(default_factory=dict)
    long: bool = False


class Subject:
    """A service on the Kubernetes plane."""

    def __init__(self, env, case, service=None, **spec):
        self.env, self.case, self.workload = env, case, FAMILIES[case.family].workload
        self.spec = {"plan": case.plan, "classRef": {"name": case.class_name}} | case.spec | spec
        self.service = service or env.tenant.create(
            manifests.service(manifests.unique("db"), **self.spec)
        )
        self.name, self.uid = (self.service["metadata"][key] for key in ("name", "uid"))
        env.fake_operators.add(case.simulate)
        env.watched.add(self.name)

    def ready(self):
        self.env.until_phase(self.service, "Ready")
        return self

    @property
    def status(self):
        return self.env.find(self.service)["status"]

    def bind(self, role=None, **spec):
        """Creates a binding, and returns the name of its Secret."""
        role = role or self.workload.blueprint.roles[0]
        return self.env.tenant.create(manifests.binding(self.service, role, **spec))["metadata"][
            "name"
        ]

    def history(self):
        context = self.env.context
        service = context.store.get(ManagedService, self.name, PROJECT)
        return context.driver_for(service).metric_history.read_metric_history(
            load_engine(context, service), ChartPeriod("Just now", 5, 1)
        )

    def objects(self, api):
        return self.env.admin.items(
            api, self.env.simulator.namespace, f"{Label.SERVICE_UID}={self.uid}"
        )

    def everything(self):
        kinds = {*self.workload.kinds, SECRET, SERVICE, NETWORK_POLICY, JOB, POD, VOLUME_CLAIM}
        return {
            (api.kind, item["metadata"]["name"]): item
            for api in kinds
            for item in self.objects(api)
        }

    def files(self, bucket=None):
        return [
            file.key
            for file in (bucket or self.env.bucket).list_objects(
                f"{PROJECT}/{self.name}-{self.uid}"
            )
        ]

    def declare(self, **parameters):
        self.env.patch(self.service, {"spec": {"parameters": parameters}})

    def begin(self, type_, parameters=None, **spec):
        """Requests an operation, and approves it if it needs approval."""
        env = self.env
        operation = env.tenant.create(
            manifests.operation(self.service, type_, parameters=parameters or {}, **spec)
        )
        if (
            env.until_matches(operation, lambda stored: stored["status"].get("phase"))["status"][
                "phase"
            ]
            == "AwaitingApproval"
        ):
            env.patch(
                operation, {"metadata": {"annotations": {manifests.APPROVED: "true"}}}, env.admin
            )
        return operation

    def finish(self, operation):
        return self.env.until_matches(operation, lambda stored: "completedAt" in stored["status"])[
            "status"
        ]

    def request(self, type_, **parameters):
        return self.finish(self.begin(type_, parameters))

    def run(self, type_, **parameters):
        status = self.request(type_, **parameters)
        assert status["phase"] == "Succeeded", status
        return status

    def back_up(self):
        return self.env.admin.get(
            ServiceBackup.API, self.run("Backup")["result"]["backupName"], PROJECT
        )

    def restore(self, backup, target_time=None, **target):
        """Returns the operation's status, and the new service."""
        copy = manifests.service(manifests.unique("copy"), **self.spec)
        spec = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
        version = backup["status"]["recovery"]["source"]["engineVersion"]
        request = {
            "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
            "target": spec | {"name": copy["metadata"]["name"], "engineVersion": version, **target},
            **({"targetTime": target_time} if target_time else {}),
        }
        status = self.finish(self.begin("RestoreToNew", restore=request))
        service = self.env.find(copy)
        return status, service and Subject(self.env, self.case, service)

    def drill(self):
        key = "chandlery.internal/drill"
        self.env.patch(self.service, {"metadata": {"annotations": {key: "true"}}})

        def is_over(stored):
            self.env.plane.context.clear_caches()  # The drill waits for the archive to grow.
            requested = key in stored["metadata"].get("annotations", {})
            return not requested and "completedAt" in stored["status"].get("lastDrill", {})

        return manifests.condition(self.env.until_matches(self.service, is_over), "RestoreProven")

    def delete(self, policy="Delete"):
        annotations = {manifests.CONFIRM_DELETE: self.name}
        spec = {"deletionPolicy": policy, "deletionProtection": False}
        self.env.patch(self.service, {"metadata": {"annotations": annotations}, "spec": spec})
        self.env.delete(self.service)
