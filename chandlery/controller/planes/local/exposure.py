"""Keeps an engine's certificate current, and opens its endpoints to other machines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from chandlery.adapters import pki
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import Toolset
from chandlery.contract.kinds.service_status import ServiceEndpoint
from chandlery.contract.meta import utc_now
from chandlery.contract.rules.address_ranges import AllowedRanges
from chandlery.controller.planes.interface import (
    DriverError,
    Engine,
    PublishedEndpoints,
    ServerUnreachableError,
)
from chandlery.controller.planes.local import nginx_proxy, public_proxy
from chandlery.controller.planes.local.layout import HOST, REPLACED_CERTIFICATE_FILE, EngineLayout
from chandlery.controller.planes.local.plane import LocalPlane

_PREPARED_FILE = "public.prepared"


class ExposedFamily(Protocol):
    """The steps that differ between families. Both may raise `ServerUnreachableError`."""

    def reload_certificate(self, layout: EngineLayout) -> bool:
        """Makes the running programs read `tls.crt` again. False until they have."""

    def admit_remote_clients(self, layout: EngineLayout) -> None:
        """Lets tenants, but not the controller, log in from `REMOTE_CLIENT_ADDRESS`."""


@dataclass(frozen=True)
class LocalExposure:
    """Implements `Exposure`."""

    plane: LocalPlane
    family: ExposedFamily
    nginx: Toolset

    def renew_certificates(self, secrets: Mapping[str, str]) -> dict[str, str]:
        """Keeps the keys, so that the old CA certificate and the new one verify the same."""
        authority, server = (pki.parse_certificate(secrets[key]) for key in ("ca.crt", "tls.crt"))
        hosts = [HOST, LOOPBACK, *filter(None, [self.plane.public_host])]
        renewed = {}
        if pki.is_due(authority):
            renewed["ca.crt"] = pki.renew_certificate(authority, secrets["ca.key"])
        if pki.is_due(server) or pki.list_hosts(server) != hosts:
            renewed["tls.crt"] = pki.renew_certificate(server, secrets["ca.key"], hosts)
        return renewed

    def publish(
        self, engine: Engine, endpoints: Sequence[ServiceEndpoint], allowed: AllowedRanges
    ) -> PublishedEndpoints:
        layout, host = EngineLayout(self.plane, engine), self.plane.public_host
        published = [endpoint.model_copy(deep=True) for endpoint in endpoints]
        for endpoint in published:
            endpoint.reachable_from = allowed.description
            endpoint.tls.ca_certificate = engine.secrets["ca.crt"]
            for address in endpoint.addresses:
                address.host = host or HOST
        if not (published and (layout.config_folder / "tls.crt").exists()):
            return PublishedEndpoints(published)
        pending, problem = "", None
        running = not (engine.configuration.hibernated or engine.configuration.offline)
        try:
            if host and running:
                ports = {address.port for endpoint in published for address in endpoint.addresses}
                pending = self._open_ports(layout, ports, allowed)
            elif not public_proxy.stop(layout):
                pending = "Closing the service's ports to other machines."
        except DriverError as error:
            problem = str(error)
        try:
            if running:
                self._install_certificate(layout)
        except DriverError as error:
            problem = problem or f"The engine did not load its new certificate: {error}"
        return PublishedEndpoints(published, pending, problem)

    def _open_ports(self, layout: EngineLayout, ports: set[int], allowed: AllowedRanges) -> str:
        """Returns a progress message until the ports are open."""
        if fetching := self.plane.ensure_toolsets("nginx", [self.nginx]):
            return fetching
        opening = "Opening the service's ports to other machines."
        if not layout.read_config(_PREPARED_FILE):
            try:
                nginx_proxy.keep_client_addresses(layout)
                self.family.admit_remote_clients(layout)
            except ServerUnreachableError:
                return opening
            layout.write_config(_PREPARED_FILE, _PREPARED_FILE)
        return "" if public_proxy.reconcile(layout, self.nginx, ports, allowed.ranges) else opening

    def _install_certificate(self, layout: EngineLayout) -> None:
        layout.write_tls_files()
        if not (replaced := layout.read_config(REPLACED_CERTIFICATE_FILE)):
            return
        try:
            if not self.family.reload_certificate(layout):
                return
        except ServerUnreachableError:
            if pki.parse_certificate(replaced).not_valid_after_utc > utc_now():
                return
            # It expired while Chandlery was off. Now nobody can connect, not even to reload it.
            for part in ("member-", "sentinel-"):
                for name in self.plane.supervisor.states(layout.program_name(part)):
                    self.plane.supervisor.signal(name, "TERM")
        (layout.config_folder / REPLACED_CERTIFICATE_FILE).unlink()
