"""Creates small certificate authorities, and issues certificates from them."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from chandlery.adapters.files import SystemAccount, write_private
from chandlery.adapters.ports import LOOPBACK

_LIFETIME = timedelta(days=3650)
# Services that are created together all ask for their coordinator's first keys.
_CREATION_LOCK = threading.Lock()


@dataclass(frozen=True)
class KeyPair:
    """A certificate and its private key, both in PEM."""

    certificate: str
    key: str

    @property
    def pkcs8_key(self) -> str:
        """The key in PKCS #8, the only format that Java reads."""
        return (
            serialization.load_pem_private_key(self.key.encode(), None)
            .private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,
                serialization.NoEncryption(),
            )
            .decode()
        )


@dataclass(frozen=True)
class KeyFiles:
    ca: Path
    certificate: Path
    key: Path


def create_ca(name: str, only_for: str = "") -> KeyPair:
    """Creates a CA. With `only_for`, clients accept its certificates for no other host."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), _x509_name(name)
    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    builder = (
        _certificate_builder(subject, subject, key.public_key())
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
    )
    if only_for:
        builder = builder.add_extension(_name_constraints(only_for), critical=True)
    return _to_key_pair(builder.sign(key, hashes.SHA256()), key)


def issue_certificate(
    authority: KeyPair, name: str, group: str = "", hosts: Sequence[str] = ()
) -> KeyPair:
    """Issues a certificate for `name`, valid for a client, or a server on loopback and `hosts`."""
    return _issue(authority, _x509_name(name, group), ("localhost", LOOPBACK, *hosts), _LIFETIME)


def issue_server_certificate(authority: KeyPair, host: str, lifetime: timedelta) -> KeyPair:
    """Issues a certificate for `host` alone."""
    return _issue(authority, _x509_name("Chandlery server"), [host], lifetime)


def _issue(
    authority: KeyPair, subject: x509.Name, hosts: Sequence[str], lifetime: timedelta
) -> KeyPair:
    issuer = x509.load_pem_x509_certificate(authority.certificate.encode())
    issuer_key, key = _load_key(authority.key), ec.generate_private_key(ec.SECP256R1())
    uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    certificate = (
        _certificate_builder(subject, issuer.subject, key.public_key(), lifetime)
        .add_extension(x509.SubjectAlternativeName(map(_alternative_name, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        .add_extension(issuer_id, critical=False)
        .sign(issuer_key, hashes.SHA256())
    )
    return _to_key_pair(certificate, key)


def ensure_key_files(
    folder: Path,
    name: str,
    group: str = "",
    owner: SystemAccount | None = None,
    common_name: str | None = None,
) -> KeyFiles:
    """Returns `name`'s key files, signed by the CA in `folder`. Creates either if it is missing."""
    ca, ca_key = folder / "ca.crt", folder / "ca.key"
    files = KeyFiles(ca, folder / f"{name}.crt", folder / f"{name}.key")
    with _CREATION_LOCK:
        # Each certificate is written after its key, so the pair is complete if it exists.
        if not ca.exists():
            authority = create_ca(f"Chandlery {folder.name}")
            write_private(ca_key, authority.key)
            write_private(ca, authority.certificate, mode=0o644)
        if not files.certificate.exists():
            subject = name if common_name is None else common_name
            pair = issue_certificate(KeyPair(ca.read_text(), ca_key.read_text()), subject, group)
            write_private(files.key, pair.key, owner)
            write_private(files.certificate, pair.certificate, owner)
    return files


def read_certificate(file: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(file.read_bytes())


def parse_certificate(pem: str) -> x509.Certificate:
    return x509.load_pem_x509_certificate(pem.encode())


def list_hosts(certificate: x509.Certificate) -> list[str]:
    """Lists the DNS names and IP addresses that a certificate is valid for."""
    return [
        str(name.value)
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
        if isinstance(name, x509.DNSName | x509.IPAddress)
    ]


def is_due(certificate: x509.Certificate) -> bool:
    """Returns whether less than a third of a certificate's lifetime is left."""
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    return end - datetime.now(UTC) < (end - start) / 3


def renew_folder(folder: Path) -> Iterator[Path]:
    """Renews the certificates in a CA's folder that are due, the CA's too. Yields their files.

    Keys stay. So one file changes at a time, and old and new certificates verify each other.
    """
    for file in sorted(folder.glob("*.crt")):
        if is_due(read_certificate(file)):
            _sign_again(file)
            yield file


def set_hosts(files: KeyFiles, hosts: Sequence[str]) -> None:
    """Makes a certificate of `ensure_key_files` valid for loopback and `hosts`, with its key."""
    wanted = ["localhost", LOOPBACK, *hosts]
    if list_hosts(read_certificate(files.certificate)) != wanted:
        _sign_again(files.certificate, wanted)


def renew_certificate(old: x509.Certificate, issuer_key: str, hosts: Sequence[str] = ()) -> str:
    """Returns the certificate in PEM with its key and a new lifetime, and for `hosts` if given."""
    builder = _certificate_builder(old.subject, old.issuer, old.public_key())
    for extension in old.extensions:
        value = extension.value
        if hosts and isinstance(value, x509.SubjectAlternativeName):
            value = x509.SubjectAlternativeName(map(_alternative_name, hosts))
        if not isinstance(value, x509.SubjectKeyIdentifier):  # The builder has it.
            builder = builder.add_extension(value, extension.critical)
    renewed = builder.sign(_load_key(issuer_key), hashes.SHA256())
    return renewed.public_bytes(serialization.Encoding.PEM).decode()


def _sign_again(file: Path, hosts: Sequence[str] = ()) -> None:
    issuer_key, info = (file.parent / "ca.key").read_text(), file.stat()
    renewed = renew_certificate(read_certificate(file), issuer_key, hosts)
    write_private(file, renewed, SystemAccount("", info.st_uid, info.st_gid), info.st_mode & 0o777)


def _load_key(pem: str) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(pem.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key


def _name_constraints(host: str) -> x509.NameConstraints:
    # A type of name that is not mentioned would be unconstrained.
    try:
        address = x509.IPAddress(ip_network(host))
    except ValueError:
        everywhere = [x509.IPAddress(ip_network(network)) for network in ("0.0.0.0/0", "::/0")]
        return x509.NameConstraints([x509.DNSName(host)], everywhere)
    return x509.NameConstraints([address, x509.DNSName("invalid")], None)


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _x509_name(common: str, group: str = "") -> x509.Name:
    parts = {NameOID.ORGANIZATION_NAME: group, NameOID.COMMON_NAME: common}
    return x509.Name([x509.NameAttribute(oid, value) for oid, value in parts.items() if value])


def _certificate_builder(
    subject: x509.Name,
    issuer: x509.Name,
    public_key: CertificatePublicKeyTypes,
    lifetime: timedelta = _LIFETIME,
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder(
            issuer_name=issuer,
            subject_name=subject,
            public_key=public_key,
            serial_number=x509.random_serial_number(),
        )
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + lifetime)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
    )


def _to_key_pair(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> KeyPair:
    # This key format is the one that Kubernetes reads for ServiceAccount signing too.
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return KeyPair(certificate.public_bytes(serialization.Encoding.PEM).decode(), private.decode())
