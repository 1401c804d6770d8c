"""Validates the CA bundles that users paste into forms."""

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from chandlery.contract.errors import RefusedError
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.commands.guard import form_refusal

MAX_CA_BUNDLE_LENGTH = 65536


def normalize_ca_bundle(text: str) -> str | None:
    """Parses and re-encodes a PEM bundle, so that only certificates are stored: others read it."""

    def refusal(message: str) -> RefusedError:
        return form_refusal(Reason.INVALID_INPUT, message, "ca_bundle")

    if not text.strip():
        return None
    if "PRIVATE KEY" in text:
        raise refusal("This holds a private key. Paste only the authority's certificate.")
    lines = "\n".join(line.strip() for line in text.splitlines())
    try:
        certificates = x509.load_pem_x509_certificates(lines.encode())
    except (ValueError, x509.InvalidVersion):
        certificates = []
    if not certificates or len(certificates) != text.count("-----BEGIN"):
        raise refusal(
            "This is not a list of certificates in PEM. Paste each one whole, from"
            " -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----."
        )
    bundle = "".join(
        certificate.public_bytes(Encoding.PEM).decode() for certificate in certificates
    )
    if len(bundle) > MAX_CA_BUNDLE_LENGTH:
        raise refusal(f"A bundle has at most {MAX_CA_BUNDLE_LENGTH:,} characters.")
    return bundle
