"""Creates small certificate authorities, and issues certificates from them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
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


def create_ca(name: str) -> KeyPair:
    key, subject = ec.generate_private_key(ec.SECP256R1()), _x509_name(name)
    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    certificate = (
        _certificate_builder(subject, subject, key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .sign(key, hashes.SHA256())
    )
    return _to_key_pair(certificate, key)


def issue_certificate(
    authority: KeyPair, name: str, group: str = "", hosts: Sequence[str] = ()
) -> KeyPair:
    """Issues a certificate for `name`, valid for a client, or a server on loopback and `hosts`."""
    issuer = x509.load_pem_x509_certificate(authority.certificate.encode())
    issuer_key = serialization.load_pem_private_key(authority.key.encode(), None)
    assert isinstance(issuer_key, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    names = [_alternative_name(host) for host in ("localhost", LOOPBACK, *hosts)]
    uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    certificate = (
        _certificate_builder(_x509_name(name, group), issuer.subject, key)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        .add_extension(issuer_id, critical=False)
        .sign(issuer_key, hashes.SHA256())
    )
    return _to_key_pair(certificate, key)


def ensure_key_files(
    folder: Path, name: str, group: str = "", owner: SystemAccount | None = None
) -> KeyFiles:
    """Returns `name`'s key files, signed by the CA in `folder`. Creates either if it is missing."""
    ca, ca_key = folder / "ca.crt", folder / "ca.key"
    files = KeyFiles(ca, folder / f"{name}.crt", folder / f"{name}.key")
    with _CREATION_LOCK:
        # Each certificate is written after its key, so the pair is complete if it exists.
        if not ca.exists():
            authority = create_ca(f"Chandlery {folder.name}")
            write_private(ca_key, authority.key)
            write_private(ca, authority.certificate, owner)
        if not files.certificate.exists():
            pair = issue_certificate(KeyPair(ca.read_text(), ca_key.read_text()), name, group)
            write_private(files.key, pair.key, owner)
            write_private(files.certificate, pair.certificate, owner)
    return files


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _x509_name(common: str, group: str = "") -> x509.Name:
    parts = {NameOID.ORGANIZATION_NAME: group, NameOID.COMMON_NAME: common}
    return x509.Name([x509.NameAttribute(oid, value) for oid, value in parts.items() if value])


def _certificate_builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder(
            issuer_name=issuer,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
        )
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _to_key_pair(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> KeyPair:
    # This key format is the one that Kubernetes reads for ServiceAccount signing too.
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return KeyPair(certificate.public_bytes(serialization.Encoding.PEM).decode(), private.decode())
