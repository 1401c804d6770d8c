"""A real engine that its driver's storage guard watches, with no controller."""

import time
from contextlib import contextmanager

import pytest

from chandlery.adapters.tools import find_system_program
from chandlery.contract.quantities import MIB
from chandlery.controller.families.registry import build_local_plane
from chandlery.controller.planes.local.storage_usage import measure_used_bytes
from tests.helpers.local_services import LocalService
from tests.helpers.waiting import WAIT_TIMEOUT_SECONDS, eventually
from tests.storage.tenants import TENANTS

# Generous, for a machine that is busy with other tests.
MAX_OVERSHOOT_MIB = 400


class WatchedService(LocalService):
    def __init__(self, plane, name, storage=None):
        self.tenant = tenant = TENANTS[name]
        if missing := [needed for needed in tenant.client.needs if not find_system_program(needed)]:
            pytest.skip(f"This system has no {missing[0]}. scripts/test installs it on Debian.")
        super().__init__(plane, tenant.plan, tenant.parameters, instances=tenant.members)
        self.client = tenant.client
        self.configure(storage=storage or f"{tenant.booked_mib}Mi")

    @property
    def block(self):
        return self.driver.storage_limits.watch(self.engine, lambda: None)

    @property
    def access(self):
        return block.access if (block := self.block) else None

    @property
    def used(self):
        layout, profile = self.layout, self.driver.storage_limits.enforcer.profile
        return max(measure_used_bytes(layout, ordinal, profile) for ordinal in layout.ordinals)

    def check_peak(self, stage, is_over):
        """Follows the service's size until `is_over()`, and checks how far it passed its limit."""
        peak, deadline = self.used, time.monotonic() + WAIT_TIMEOUT_SECONDS
        while not is_over():
            assert time.monotonic() < deadline, self.block
            time.sleep(0.05)
            peak = max(peak, self.used)
        over = peak // MIB - self.tenant.booked_mib
        print(f"{type(self.tenant).__name__}, {stage}: {over} MiB over")
        assert over < MAX_OVERSHOOT_MIB

    def check_stopped(self, stage):
        """Checks that the service has stopped growing, while its tenant still tries."""
        time.sleep(1)
        before, until = self.used, time.monotonic() + 3
        self.check_peak(stage, lambda: time.monotonic() > until)
        assert self.used <= before + MIB

    def until(self, access):
        def reached():
            assert self.access == access, self.block
            return True

        eventually(reached)
        return self.block

    def until_refused(self, attempt):
        def is_refused():
            try:
                attempt()
            except self.client.errors:
                return True
            return False

        eventually(is_refused)

    def until_works(self, attempt):
        def works():
            try:
                attempt()
            except self.client.errors as error:
                raise AssertionError(error) from error
            return True

        eventually(works)

    def read(self):
        assert "kept" in self.client.read(self.login())

    def write(self):
        self.client.write(self.login(), "more")

    def fill(self):
        """Writes as an ordinary application would, until that is refused."""
        with self.tenant.writing(self.login()):
            block = self.until("ReadOnly")
            self.until_refused(self.write)
            self.until_works(self.read)
            self.check_stopped("read-only")
        return block

    def start_cleanup(self):
        self.driver.storage_limits.start_cleanup(self.engine)
        self.until("Cleanup")

    def download(self):
        return b"".join(self.driver.dumps.stream_dump(self.engine))

    def restart_controller(self):
        eventually(lambda: self.driver.storage_limits.forget(self.engine.id))
        self.plane = build_local_plane("local", self.plane.home)
        self.driver = self.plane.drivers[self.driver.blueprint.family]

    def restart_members(self):
        names = [self.layout.program_name(f"member-{n}") for n in self.layout.ordinals]
        eventually(lambda: self.plane.supervisor.stop_and_remove(names))
        self.ready()


@contextmanager
def watched_service(plane, name, storage=None):
    with WatchedService(plane, name, storage) as service:
        service.ready()
        service.tenant.prepare(service.login())
        assert service.block is None
        yield service
