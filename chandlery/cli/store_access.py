"""Reads a backup store's address from options, and its keys from the environment or a prompt."""

import os
import sys
from pathlib import Path

import typer

from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY, Bucket
from chandlery.contract.errors import ChandleryError


def read_bucket(endpoint: str, name: str, region: str, ca_file: Path | None) -> Bucket:
    endpoint, name = endpoint.strip().rstrip("/"), name.strip()
    Bucket.check_names(endpoint, name)
    ca_certificate = _read_certificates(ca_file) if ca_file else ""
    key_id = _read_key(S3_ACCESS_KEY_ID, "Access key ID", hidden=False)
    secret_key = _read_key(S3_SECRET_ACCESS_KEY, "Secret access key", hidden=True)
    return Bucket(endpoint, name, region.strip(), key_id, secret_key, ca_certificate)


def _read_key(variable: str, prompt: str, *, hidden: bool) -> str:
    value = os.environ.get(variable, "").strip()
    if not value and sys.stdin.isatty():
        value = typer.prompt(prompt, hide_input=hidden, err=True).strip()
    if not value:
        raise ChandleryError(f"Set {variable}, or run this in a terminal to be asked for it.")
    if not (value.isascii() and value.isprintable()):
        raise ChandleryError(f"{variable} has characters that no key has. Copy it again.")
    return value


def _read_certificates(file: Path) -> str:
    """Returns only the certificates, since the file may hold a private key too."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        certificates = x509.load_pem_x509_certificates(file.read_bytes())
    except ValueError:
        raise ChandleryError(f"{file} holds no certificate in PEM format.") from None
    return "".join(each.public_bytes(Encoding.PEM).decode() for each in certificates).strip()
