"""Waits for a world to come to rest, and holds it to every promise."""

from collections import defaultdict
from dataclasses import dataclass, field

import urllib3

from chandlery.adapters.kube.builtin import SECRET, get_labels, secret_values
from chandlery.contract.kinds import (
    ManagedService,
    ManagedServicePlan,
    ServiceBackup,
    ServiceOperation,
)
from chandlery.contract.names import Label
from tests.chaos import checks, evidence
from tests.chaos.patience import require, until, until_none
from tests.chaos.world import PROJECT


@dataclass
class Tally:
    rows: int = 0
    lost: int = 0
    """Where the plan allows it."""
    gaps: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The longest between two acknowledged rows, by tier."""


class Judge:
    def __init__(self, world):
        self.world, self.tally = world, Tally()
        self._counted, self._forgiven = defaultdict(int), defaultdict(set)

    def everything(self):
        world = self.world
        until_none("every operation to end", lambda: checks.unended(self._all(ServiceOperation)))
        for subject in world.subjects:
            self.service(subject)
        _none(self._of_operations())
        until_none("orphans to go", self._orphans)
        until_none("the mirror to equal the cluster", self._of_mirror)
        until("the console to be ready", self._console_is_ready)

    def service(self, subject):
        self.world.recovers(subject)
        self.world.await_writes(subject)
        self.rows(subject, subject.client)

    def rows(self, subject, holder):
        """What was acknowledged to the subject's client must be where `holder` connects."""
        written = list(subject.client.rows)
        [stored] = until("the rows", lambda: [holder.stored()])
        owed = [each for each in written if each.number not in self._forgiven[subject]]
        lost = {each.number for each in owed} - stored
        counted, self._counted[subject] = self._counted[subject], len(written)
        gap = checks.longest_gap(written[max(counted - 1, 0) :])
        self.tally.gaps[subject.tier] = max(self.tally.gaps[subject.tier], gap)
        self.tally.rows += len(written) - counted
        self.tally.lost += len(lost)
        _none(checks.lost_rows(owed, stored, subject.excuses), subject.name)
        _none(checks.two_writers([*written, *subject.client.probes]), subject.name)
        _none(self._effects(subject), subject.name)
        self._forgiven[subject] |= lost
        subject.excuses = 0

    def release(self, subject):
        """Judges a service for the last time, and stops its client."""
        self.service(subject)
        self.forget(subject)

    def forget(self, subject):
        subject.client.stop()
        self.world.subjects.remove(subject)

    def discard(self, subject):
        self.release(subject)
        self.world.destroy(subject.service)

    def _all(self, kind):
        return until("a list", lambda: [self.world.admin.items(kind.API, PROJECT)])[0]

    def _effects(self, subject):
        name = subject.binding["metadata"]["name"]
        passwords = {
            secret_values(each)["password"]
            for versions in self.world.secrets.of_each()
            for each in versions
            if each["metadata"]["name"] == name
        }
        backups, operations = (
            [each for each in self._all(kind) if each["spec"]["serviceUID"] == subject.uid]
            for kind in (ServiceBackup, ServiceOperation)
        )
        return checks.repeated_effects(operations, backups, passwords)

    def _of_operations(self):
        world, ended = self.world, self._all(ServiceOperation)
        until(
            "the history to catch up",
            lambda: all(each in [own[-1] for own in world.operations.of_each()] for each in ended),
        )
        auto_approved = {
            each["metadata"]["name"]: each["spec"]["operations"].get("autoApprove", [])
            for each in until("the plans", lambda: world.admin.items(ManagedServicePlan.API))
        }
        plans = {
            own[0]["metadata"]["uid"]: own[0]["spec"]["planRef"]["name"]
            for own in world.services.of_each()
        }
        for versions in world.operations.of_each():
            plan = plans[versions[0]["spec"]["serviceUID"]]
            yield from checks.ran_unapproved(versions, auto_approved[plan])
            yield from checks.ran_twice(versions)

    def _orphans(self):
        world = self.world
        engines = {
            each["metadata"]["uid"]: each["status"]["effectiveConfiguration"]["instances"]
            for each in self._all(ManagedService)
            if "effectiveConfiguration" in each.get("status", {})
        }
        backups = {
            (each.spec.service_uid, each.spec.backup_name)
            for each in map(ServiceBackup.parse, self._all(ServiceBackup))
            if each.usable
        }
        secrets = [
            f"The Secret {each['metadata']['name']} of {get_labels(each)[Label.SERVICE_UID]}"
            for each in world.admin.items(SECRET, selector=Label.SERVICE_UID)
        ]
        yield from checks.orphaned_processes(evidence.supervision(world.stack, world.sessions))
        yield from checks.orphaned_names([*evidence.names_in(world.stack), *secrets], engines)
        yield from checks.orphaned_folders(evidence.folders_in(world.stack), engines, backups)

    def _of_mirror(self):
        live = evidence.live(self.world.admin)
        return checks.mirror_differences(evidence.mirrored(self.world.stack), live)

    def _console_is_ready(self):
        try:
            answer = urllib3.request("GET", f"{self.world.stack.url}/readyz", timeout=30)
        except urllib3.exceptions.HTTPError:
            return False
        require(answer.status == 200, answer.data.decode())
        return True


def _none(problems, about=""):
    found = " ".join(problems)
    require(not found, f"{about}: {found}" if about else found)
