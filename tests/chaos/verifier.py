"""Waits for the environment to converge, then checks every invariant."""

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
from tests.chaos.environment import PROJECT
from tests.chaos.waiting import require, wait_for, wait_for_no_problems


@dataclass
class Totals:
    rows: int = 0
    lost: int = 0
    """Rows whose loss the plan allows."""
    gaps: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The longest time between two acknowledged rows, by tier."""


class Verifier:
    def __init__(self, env):
        self.env, self.totals = env, Totals()
        self._counted, self._accepted_losses = defaultdict(int), defaultdict(set)

    def check_all(self):
        env = self.env
        wait_for_no_problems(
            "every operation to end",
            lambda: checks.unfinished_operations(self._list(ServiceOperation)),
        )
        for subject in env.subjects:
            self.check_service(subject)
        _require_no_problems(self._operation_problems())
        wait_for_no_problems("orphans to go", self._orphans)
        wait_for_no_problems("the mirror to equal the cluster", self._mirror_problems)
        wait_for("the console to be ready", self._console_is_ready)

    def check_service(self, subject):
        self.env.await_recovery(subject)
        self.env.await_writes(subject)
        self.check_rows(subject, subject.client)

    def check_rows(self, subject, reader):
        """Checks that every row acknowledged to the subject's client is visible to `reader`."""
        written = list(subject.client.rows)
        [stored] = wait_for("the rows", lambda: [reader.stored_rows()])
        expected = [
            write for write in written if write.number not in self._accepted_losses[subject]
        ]
        lost = {write.number for write in expected} - stored
        counted, self._counted[subject] = self._counted[subject], len(written)
        gap = checks.longest_gap(written[max(counted - 1, 0) :])
        self.totals.gaps[subject.tier] = max(self.totals.gaps[subject.tier], gap)
        self.totals.rows += len(written) - counted
        self.totals.lost += len(lost)
        _require_no_problems(
            checks.lost_rows(expected, stored, subject.allowed_losses), subject.name
        )
        _require_no_problems(checks.split_brain([*written, *subject.client.probes]), subject.name)
        _require_no_problems(self._repeated_effects(subject), subject.name)
        self._accepted_losses[subject] |= lost
        subject.allowed_losses = 0

    def release(self, subject):
        """Checks a service for the last time, and stops its client."""
        self.check_service(subject)
        self.forget(subject)

    def forget(self, subject):
        subject.client.stop()
        self.env.subjects.remove(subject)

    def discard(self, subject):
        self.release(subject)
        self.env.destroy(subject.service)

    def _list(self, kind):
        return wait_for("a list", lambda: [self.env.admin.items(kind.API, PROJECT)])[0]

    def _repeated_effects(self, subject):
        name = subject.binding["metadata"]["name"]
        passwords = {
            secret_values(secret)["password"]
            for versions in self.env.secrets.by_object()
            for secret in versions
            if secret["metadata"]["name"] == name
        }
        backups, operations = (
            [
                manifest
                for manifest in self._list(kind)
                if manifest["spec"]["serviceUID"] == subject.uid
            ]
            for kind in (ServiceBackup, ServiceOperation)
        )
        return checks.repeated_effects(operations, backups, passwords)

    def _operation_problems(self):
        env, ended = self.env, self._list(ServiceOperation)
        wait_for(
            "the history to catch up",
            lambda: all(
                operation in [versions[-1] for versions in env.operations.by_object()]
                for operation in ended
            ),
        )
        auto_approved = {
            plan["metadata"]["name"]: plan["spec"]["operations"].get("autoApprove", [])
            for plan in wait_for("the plans", lambda: env.admin.items(ManagedServicePlan.API))
        }
        plans = {
            versions[0]["metadata"]["uid"]: versions[0]["spec"]["planRef"]["name"]
            for versions in env.services.by_object()
        }
        for versions in env.operations.by_object():
            plan = plans[versions[0]["spec"]["serviceUID"]]
            yield from checks.ran_unapproved(versions, auto_approved[plan])
            yield from checks.ran_twice(versions)

    def _orphans(self):
        env = self.env
        engines = {
            service["metadata"]["uid"]: service["status"]["effectiveConfiguration"]["instances"]
            for service in self._list(ManagedService)
            if "effectiveConfiguration" in service.get("status", {})
        }
        backups = {
            (backup.spec.service_uid, backup.spec.backup_name)
            for backup in map(ServiceBackup.parse, self._list(ServiceBackup))
            if backup.usable
        }
        secrets = [
            f"The Secret {secret['metadata']['name']} of {get_labels(secret)[Label.SERVICE_UID]}"
            for secret in env.admin.items(SECRET, selector=Label.SERVICE_UID)
        ]
        yield from checks.orphaned_processes(evidence.list_supervision(env.stack, env.sessions))
        yield from checks.orphaned_names([*evidence.list_names(env.stack), *secrets], engines)
        yield from checks.orphaned_folders(evidence.list_folders(env.stack), engines, backups)

    def _mirror_problems(self):
        live = evidence.live_objects(self.env.admin)
        return checks.mirror_differences(evidence.mirrored_objects(self.env.stack), live)

    def _console_is_ready(self):
        try:
            response = urllib3.request("GET", f"{self.env.stack.url}/readyz", timeout=30)
        except urllib3.exceptions.HTTPError:
            return False
        require(response.status == 200, response.data.decode())
        return True


def _require_no_problems(problems, about=""):
    message = " ".join(problems)
    require(not message, f"{about}: {message}" if about else message)
