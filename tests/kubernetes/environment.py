"""Runs the real reconcilers on the real API server, in rounds with the fake operators."""

import threading
import time
from contextlib import suppress
from functools import partial

from chandlery.adapters.kube.builtin import NAMESPACE, SECRET, get_api_type, secret_values
from chandlery.adapters.kube.errors import ConflictError, NotFoundError
from chandlery.adapters.kube.watch import list_and_watch
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import KINDS, ManagedService, ManagedServiceClass
from chandlery.contract.names import engines_namespace
from chandlery.controller.cache import ObjectCache, ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.families.registry import build_kubernetes_plane
from chandlery.controller.manager import RECONCILERS
from chandlery.controller.store import ResourceStore
from tests.helpers import manifests, waiting
from tests.kubernetes import kubelet
from tests.kubernetes.simulator import Simulator

PROJECT = "acme-shop"


class KubernetesEnvironment:
    def __init__(self, admin, controller, tenant, recorder, buckets):
        self.admin, self.controller, self.tenant = admin, controller, tenant
        self.bucket, self.other_bucket = buckets
        self.simulator = Simulator(admin, engines_namespace(PROJECT))
        self.plane, self.stop = build_kubernetes_plane("kubernetes", controller), threading.Event()
        self.fake_operators, self.paused, self.last_error = set(), False, None
        self.watched = set()
        """The names of the services that are reconciled in each round."""
        caches = {
            api: ObjectCache(lambda _: None) for api in (NAMESPACE, *(kind.API for kind in KINDS))
        }
        for api, cache in caches.items():
            threading.Thread(
                target=partial(list_and_watch, controller, api, cache, self.stop), daemon=True
            ).start()
        for cache in caches.values():
            cache.synced.wait()
        self.context = ControllerContext(
            ResourceStore(controller, caches), self.plane, recorder, self._changed, lambda *_: None
        )

    def _changed(self, api, key):
        if api == ManagedService.API:
            self.watched.add(key.name)

    def clear_faults(self):
        self.paused = False
        self.simulator.failing.clear()
        self.simulator.unready.clear()

    def reconcile_catalog(self):
        self.plane.context.clear_caches()
        self._reconcile(ManagedServiceClass.API, ObjectKey("", ""))

    def catch_up(self, kind, name):
        """Waits for the controller's cache to have a change to the catalog, and reconciles it."""
        generation = self.admin.get(kind.API, name)["metadata"]["generation"]
        waiting.eventually(
            lambda: self.context.store.get(kind, name).metadata.generation == generation
        )
        self.reconcile_catalog()

    def run_round(self):
        for name in sorted(self.watched):
            self._reconcile(ManagedService.API, ObjectKey(PROJECT, name))
        self.simulator.clear_cache()
        if not self.paused:
            # What they act on may be going, with its owner.
            with suppress(NotFoundError, ConflictError):
                for simulate in self.fake_operators:
                    simulate(self.simulator)
                kubelet.simulate(self.simulator)

    def _reconcile(self, api, key):
        for name, step in RECONCILERS[api]:
            try:
                step(self.context, key)
            except (ConflictError, NotFoundError):
                continue
            except ChandleryError as error:
                self.last_error = f"{name}: {error}"

    def run_rounds(self, count):
        for _ in range(count):
            self.run_round()

    def until(self, check):
        """Runs rounds until `check` returns something true and no assertion in it fails."""
        deadline, pause = time.monotonic() + waiting.WAIT_TIMEOUT_SECONDS, 0.005
        while True:
            self.run_round()
            try:
                result = check()
                assert result, f"{check.__qualname__} stayed {result!r}"
                return result
            except AssertionError as error:
                if time.monotonic() > deadline:
                    error.add_note(f"The controller's last error: {self.last_error}")
                    raise
            time.sleep(pause := min(pause * 1.3, 0.5))

    def find(self, manifest):
        metadata = manifest["metadata"]
        return self.admin.find(
            get_api_type(manifest), metadata["name"], metadata.get("namespace", "")
        )

    def patch(self, manifest, changes, by=None):
        metadata = manifest["metadata"]
        return (by or self.tenant).patch(
            get_api_type(manifest), metadata["name"], metadata.get("namespace", ""), changes
        )

    def delete(self, manifest):
        self.tenant.delete(get_api_type(manifest), manifest["metadata"]["name"], PROJECT)
        self.until(lambda: self.find(manifest) is None)

    def until_matches(self, manifest, holds):
        def check():
            stored = self.find(manifest)
            assert stored, "The object does not exist."
            assert "status" in stored
            assert holds(stored), stored["status"]
            return stored

        return self.until(check)

    def until_phase(self, manifest, phase):
        return self.until_matches(manifest, lambda stored: stored["status"].get("phase") == phase)

    def until_reason(self, manifest, type_, reason):
        return self.until_matches(
            manifest, lambda stored: manifests.condition(stored, type_).get("reason") == reason
        )

    def secret(self, name):
        return secret_values(self.until(lambda: self.admin.find(SECRET, name, PROJECT)))
