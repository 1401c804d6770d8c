"""The console's HTTPS certificate: from the home's own CA, or a checked copy of given files."""

import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization

from chandlery.adapters import pki
from chandlery.adapters.files import make_folder, write_private
from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.contract.names import digest

# Apple's systems refuse long-lived server certificates, even from a private CA.
_OWN_LIFETIME = timedelta(days=90)
_EXPIRY_WARNING = timedelta(days=14)
_MAX_FILE_BYTES = 2**20


class CertificateError(ChandleryError):
    reason = "CertificateUnusable"


@dataclass(frozen=True)
class HttpsCertificate:
    home: Home
    host: str
    files: tuple[Path, Path] | None
    """The administrator's certificate and key, or None to use the home's own CA."""

    @property
    def served_file(self) -> Path:
        """The chain and its key in one file, so that nginx never reads half of a renewal."""
        return self._folder / ("given.pem" if self.files else "own.pem")

    @property
    def ca_file(self) -> Path:
        return self._folder / "ca.crt"

    @property
    def ca_fingerprint(self) -> str:
        return pki.read_certificate(self.ca_file).fingerprint(hashes.SHA256()).hex(":").upper()

    @property
    def expires_at(self) -> datetime:
        return pki.read_certificate(self.served_file).not_valid_after_utc

    def refresh(self) -> bool:
        """Brings `served_file` up to date, and returns whether nginx has to reload.

        Given files that cannot be served raise `CertificateError`, and change nothing.
        """
        if self.files:
            text = self.read_given_files()
            return write_private(make_folder(self._folder) / self.served_file.name, text)
        return self._refresh_own()

    def describe_problem(self) -> str:
        """Says what the administrator has to repair, or returns an empty string."""
        served = pki.read_certificate(self.served_file)
        expiry, left = served.not_valid_after_utc, served.not_valid_after_utc - datetime.now(UTC)
        ends = f"{'expires' if left > timedelta() else 'expired'} on {_format_time(expiry)}"
        if self.files:
            try:
                self.read_given_files()
            except CertificateError as error:
                return f"{error} The console keeps its last usable certificate, which {ends}."
        if left < min(_EXPIRY_WARNING, (expiry - served.not_valid_before_utc) / 5):
            remedy = f"Renew {self.files[0]}." if self.files else "Restart `chandlery up`."
            return f"The console's certificate {ends}. {remedy}"
        return ""

    def read_given_files(self) -> str:
        """Returns the given chain and key in PEM, if a client could use them now."""
        assert self.files
        certificate_file, key_file = self.files
        chain = _read_chain(certificate_file)
        try:
            key = serialization.load_pem_private_key(
                _read_file(key_file),
                None,
                # OpenSSL checks the pair below. This check is slow, and would run at every poll.
                unsafe_skip_rsa_key_validation=True,
            )
        except TypeError:
            raise CertificateError(f"{key_file} has a passphrase. Give a key without.") from None
        except (ValueError, UnsupportedAlgorithm):
            raise CertificateError(f"{key_file} is not a private key in PEM.") from None
        if key.public_key() != chain[0].public_key():
            raise CertificateError(
                f"{key_file} is not the key of the first certificate in {certificate_file}."
            )
        _check_validity(chain[0], certificate_file, self.host)
        pem = serialization.Encoding.PEM
        text = b"".join(certificate.public_bytes(pem) for certificate in chain).decode()
        text += key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()
        if not (self.served_file.exists() and self.served_file.read_text() == text):
            self._check_with_openssl(text, certificate_file)
        return text

    @property
    def _folder(self) -> Path:
        # The CA can sign for one host only, so another host gets another.
        return self.home.root / "https" / digest(self.host)

    def _check_with_openssl(self, text: str, source: Path) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self.home.private_folder("tmp")) as file:
            file.write(text)
            file.flush()
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(file.name)
            except ssl.SSLError as error:
                cause = (error.reason or "unusable").lower().replace("_", " ")
                raise CertificateError(f"OpenSSL refuses {source}: {cause}.") from None

    def _refresh_own(self) -> bool:
        ca_key = make_folder(self._folder) / "ca.key"
        if not self.ca_file.exists():
            name = f"Chandlery console {digest(self.host + self.home.secret('https-ca-name'))}"
            created = pki.create_ca(name, only_for=self.host)
            write_private(ca_key, created.key)
            write_private(self.ca_file, created.certificate)
            self.served_file.unlink(missing_ok=True)
        ca_renewed = bool(list(pki.renew_folder(self._folder)))
        if self.served_file.exists() and not pki.is_due(pki.read_certificate(self.served_file)):
            return ca_renewed
        authority = pki.KeyPair(self.ca_file.read_text(), ca_key.read_text())
        pair = pki.issue_server_certificate(authority, self.host, _OWN_LIFETIME)
        return write_private(self.served_file, pair.certificate + pair.key)


def _read_file(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise CertificateError(f"{path} is not a file.")
        with path.open("rb") as file:
            return file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise CertificateError(f"Cannot read {path}: {(error.strerror or '').lower()}.") from None


def _read_chain(path: Path) -> list[x509.Certificate]:
    content = _read_file(path)
    try:
        chain = x509.load_pem_x509_certificates(content)
        chain[0].public_key()
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        raise CertificateError(f"{path} is not a certificate in PEM.") from None
    if len(chain) != content.count(b"-----BEGIN CERTIFICATE-----"):
        raise CertificateError(f"{path} is cut short.")
    return chain


def _check_validity(certificate: x509.Certificate, path: Path, host: str) -> None:
    now = datetime.now(UTC)
    if now > certificate.not_valid_after_utc:
        raise CertificateError(
            f"{path} expired on {_format_time(certificate.not_valid_after_utc)}."
        )
    if now < certificate.not_valid_before_utc:
        raise CertificateError(
            f"{path} is not valid before {_format_time(certificate.not_valid_before_utc)}."
        )
    try:
        names = pki.list_hosts(certificate)
    except (ValueError, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        raise CertificateError(f"{path} has extensions that cannot be read.") from None
    if not {name.lower() for name in names} & _names_that_match(host):
        raise CertificateError(
            f"{path} is not for {host}: its subject alternative names are"
            f" {', '.join(names) or 'missing'}."
        )


def _names_that_match(host: str) -> set[str]:
    try:
        ip_address(host)
    except ValueError:
        return {host, f"*.{host.partition('.')[2]}"}
    return {host}


def _format_time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
