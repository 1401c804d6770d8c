"""Renews the stack's own certificates before they expire, and picks up the administrator's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from chandlery.adapters import pki
from chandlery.adapters.home import Home
from chandlery.adapters.https_certificate import CertificateError
from chandlery.adapters.supervisor import Supervisor
from chandlery.contract.errors import ChandleryError
from chandlery.stack.control_plane import CONTROLLER_MANAGER, ApiServer
from chandlery.stack.https_proxy import HttpsProxy
from chandlery.stack.progress import print_progress

INTERVAL_SECONDS = 5
_CA_FOLDERS = ("kubernetes", "etcd", "patroni-etcd")


def renew_before_start(home: Home) -> None:
    """Renews what came due while the stack was stopped."""
    with suppress(OSError, ValueError):  # `CertificateRenewer` reports it once the stack runs.
        list(_renew_internal_files(home))


def _renew_internal_files(home: Home) -> Iterator[str]:
    # etcd, the API server and Patroni read these files again by themselves.
    for folder in _CA_FOLDERS:
        for file in pki.renew_folder(home.root / folder):
            yield f"{folder}/{file.name}"


@dataclass
class CertificateRenewer:
    home: Home
    proxy: HttpsProxy | None
    _reported: set[str] = field(default_factory=set)
    _suspected: set[str] = field(default_factory=set)
    _kubeconfigs_are_stale: bool = False
    _proxy_is_stale: bool = False

    def check(self) -> None:
        """Renews and reloads what is due. A failure is printed once, and tried again next time."""
        problems = set()
        for step in (self._renew_internal, self._renew_https):
            try:
                problems.add(step())
            except (ChandleryError, OSError, ValueError) as error:
                problems.add(f"Cannot renew a certificate: {error}")
        # Files that are replaced one after the other disagree for a moment, which is no news.
        for problem in sorted((problems & self._suspected) - self._reported - {""}):
            print_progress(f"Warning: {problem}")
        self._reported, self._suspected = problems & self._suspected, problems

    def _renew_internal(self) -> str:
        for name in _renew_internal_files(self.home):
            self._kubeconfigs_are_stale |= name.startswith("kubernetes/")
            print_progress(f"Renewed the certificate {name}.")
        if self._kubeconfigs_are_stale:
            ApiServer(self.home).write_kubeconfigs()
            # It reads its kubeconfig only at start, and serves no connections.
            Supervisor(self.home).signal(CONTROLLER_MANAGER, "TERM")
            self._kubeconfigs_are_stale = False
        return ""

    def _renew_https(self) -> str:
        if not self.proxy:
            return ""
        certificate = self.proxy.certificate
        with suppress(CertificateError):  # `describe_problem` says why.
            self._proxy_is_stale |= certificate.refresh()
        if self._proxy_is_stale:
            self.proxy.reload()
            self._proxy_is_stale = False
            print_progress(
                f"The console has a new certificate, valid until {certificate.expires_at:%Y-%m-%d}."
            )
        return certificate.describe_problem()
