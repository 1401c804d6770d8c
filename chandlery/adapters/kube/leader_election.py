"""Leader election by a Kubernetes Lease, so that one process of several is active."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from http import HTTPStatus
from typing import Any

import urllib3
from kubernetes import client
from kubernetes.leaderelection.electionconfig import Config
from kubernetes.leaderelection.leaderelection import LeaderElection
from kubernetes.leaderelection.resourcelock.leaselock import LeaseLock

from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import ApiType, utc_now
from chandlery.contract.names import SYSTEM_NAMESPACE

LEASE = ApiType("coordination.k8s.io/v1", "Lease", "leases")
CONTROLLER_LEASE, MIRROR_LEASE = "chandlery-controller", "chandlery-mirror"

_LEASE_DURATION_SECONDS = 30
# Less than the Lease lasts, so that its holder has stopped before another may start.
_RENEW_DEADLINE_SECONDS = 25
_RETRY_SECONDS = 5
_REQUEST_TIMEOUT_SECONDS = 8
_EXPECTED_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)

log = logging.getLogger(__name__)


class LeaseLostError(ChandleryError):
    reason = "LeaseLost"


@dataclass(frozen=True)
class LeaseHolder:
    identity: str
    renewed_at: datetime

    @property
    def is_alive(self) -> bool:
        return utc_now() - self.renewed_at < timedelta(seconds=_LEASE_DURATION_SECONDS)


def get_lease_holder(cluster: Cluster, lease: str) -> LeaseHolder | None:
    spec = (cluster.find(LEASE, lease, SYSTEM_NAMESPACE) or {}).get("spec", {})
    if not (spec.get("holderIdentity") and spec.get("renewTime")):
        return None
    return LeaseHolder(spec["holderIdentity"], datetime.fromisoformat(spec["renewTime"]))


def run_as_leader(
    cluster: Cluster,
    lease: str,
    identity: str,
    work: Callable[[], None],
    stop: threading.Event | None = None,
) -> None:
    """Waits for the Lease, then runs `work` in a thread. Raises once the Lease is lost; on `stop`
    hands it over and returns. The thread cannot be stopped: the caller must then end the process.
    """
    stop, lease_client = stop or threading.Event(), _LeaseClient(cluster)
    lock = LeaseLock(lease, SYSTEM_NAMESPACE, identity)
    lock.api_instance = lease_client

    def begin() -> None:
        log.info("%s holds the Lease %s", identity, lease)
        work()

    settings = Config(
        lock,
        lease_duration=_LEASE_DURATION_SECONDS,
        renew_deadline=_RENEW_DEADLINE_SECONDS - _RETRY_SECONDS,
        retry_period=_RETRY_SECONDS,
        onstarted_leading=begin,
        onstopped_leading=lambda: None,
    )
    election = threading.Thread(target=LeaderElection(settings).run, name="lease", daemon=True)
    election.start()
    # The client checks its deadline only between requests, so a slow one could outlast the Lease.
    while not stop.wait(0.5):
        if lease_client.is_renewal_overdue or not election.is_alive():
            raise LeaseLostError(f"Lost the Lease {lease}.")
    lease_client.release(lease, identity)


class _LeaseClient:
    """Adds timeouts and logging to `LeaseLock`'s requests, which otherwise have neither."""

    def __init__(self, cluster: Cluster) -> None:
        self._api = api = client.CoordinationV1Api(cluster.api)
        self.read_namespaced_lease = partial(self._call, api.read_namespaced_lease)
        self.create_namespaced_lease = partial(self._write, api.create_namespaced_lease)
        self.replace_namespaced_lease = partial(self._write, api.replace_namespaced_lease)
        self._renewed_at: float | None = None
        self._write_lock = threading.Lock()

    @property
    def is_renewal_overdue(self) -> bool:
        return (
            self._renewed_at is not None
            and time.monotonic() - self._renewed_at > _RENEW_DEADLINE_SECONDS
        )

    def release(self, lease: str, identity: str) -> None:
        # Waits for a renewal that is under way, and lets no other begin.
        self._write_lock.acquire()
        with suppress(client.ApiException):  # Then it expires.
            stored = self.read_namespaced_lease(lease, SYSTEM_NAMESPACE)
            if stored.spec.holder_identity == identity:
                stored.spec.holder_identity = None
                self._call(self._api.replace_namespaced_lease, lease, SYSTEM_NAMESPACE, stored)

    def _write(self, request: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with self._write_lock:
            began = time.monotonic()
            stored = self._call(request, *args, **kwargs)
            self._renewed_at = began
            return stored

    def _call(self, request: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        try:
            return request(*args, **kwargs, _request_timeout=_REQUEST_TIMEOUT_SECONDS)
        except client.ApiException as error:
            if error.status not in _EXPECTED_STATUSES:
                log.warning("A Lease request failed: %s", error.body or error.reason)
            raise
        except urllib3.exceptions.HTTPError as error:
            log.warning("A Lease request failed: the Kubernetes API does not answer.")
            raise client.ApiException(reason=str(error)) from error
