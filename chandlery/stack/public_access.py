"""Turns the options of `chandlery up` for other machines into checked settings of the home."""

import re
import socket
from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.network import parse_public_host, wildcard_addresses
from chandlery.adapters.ports import get_address_family, persistent_ports
from chandlery.contract.errors import ChandleryError


@dataclass(frozen=True)
class PublicOptions:
    """The options as given. What is not given stays as the home has it."""

    host: str | None = None
    loopback_only: bool = False
    https_port: int | None = None
    certificate: Path | None = None
    key: Path | None = None
    own_ca: bool = False

    def apply_to(self, stored: HttpsSettings) -> HttpsSettings:
        if self.host is not None and self.loopback_only:
            raise ChandleryError("Give either --public-host or --loopback-only, not both.")
        if bool(self.certificate) != bool(self.key):
            raise ChandleryError("Give --tls-cert and --tls-key together.")
        if self.certificate and self.own_ca:
            raise ChandleryError("Give either --tls-cert or --own-ca, not both.")
        host = None if self.loopback_only else stored.host
        if self.host is not None:
            host = parse_public_host(self.host)
        if not host and (self.https_port or self.certificate or self.own_ca):
            raise ChandleryError("HTTPS needs --public-host, the name that its certificate is for.")
        port = stored.port if self.https_port is None else self.https_port
        files = None if self.own_ca else stored.files
        if self.certificate and self.key:
            if not port:
                raise ChandleryError("HTTPS is off, so --tls-cert needs an --https-port above 0.")
            # Symbolic links are kept, since certbot renews by repointing them.
            files = (self.certificate.absolute(), self.key.absolute())
        return HttpsSettings(host, port, files)


def check_settings(home: Home, options: PublicOptions, http_port: int) -> HttpsSettings:
    """Returns the settings to start with, and prepares their certificate. Saves no setting."""
    stored = HttpsSettings.load(home)
    settings = options.apply_to(stored)
    if not (settings.host and settings.url):
        return settings
    from chandlery.adapters.https_certificate import CertificateError, HttpsCertificate

    _check_port(home, settings.port, http_port)
    certificate = HttpsCertificate(home, settings.host, settings.files)
    try:
        certificate.refresh()
    except CertificateError as error:
        # A renewal that broke before a reboot must not keep the databases down.
        is_unchanged = (settings.host, settings.files) == (stored.host, stored.files)
        if not (is_unchanged and certificate.served_file.exists()):
            raise CertificateError(
                f"{error} Give other files with --tls-cert and --tls-key, or use --own-ca."
            ) from None
    return settings


def check_exposure(home: Home, settings: HttpsSettings, plain_host: str, *, demo: bool) -> None:
    """Refuses other options of `up` that would weaken a console at a public host."""
    if settings.url and not re.fullmatch(r"localhost|127(\.\d+){3}", plain_host):
        raise ChandleryError(
            f"--host {plain_host} would let people send their passwords over plain HTTP, beside"
            f" {settings.url}. Leave it out. For a proxy on another machine, add --https-port 0."
        )
    state = home.read_state()
    if demo and settings.host and "console.port" in state and "demo.seeded" not in state:
        raise ChandleryError(
            f"--demo would add providers with no second factor to the console at {settings.host}."
            " Start it with `chandlery up`, or set another CHANDLERY_HOME for the demo."
        )


def _check_port(home: Home, port: int, http_port: int) -> None:
    remedy = "Choose another with --https-port."
    for name, taken in {"--port": http_port, **persistent_ports(home)}.items():
        if taken == port:
            raise ChandleryError(f"This home uses port {port} for {name}. {remedy}")
    for address in wildcard_addresses():
        try:
            socket.create_server((address, port), family=get_address_family(address)).close()
        except OSError as error:
            cause = (error.strerror or "").partition(" (")[0].lower()
            raise ChandleryError(f"Cannot listen on port {port}: {cause}. {remedy}") from error
