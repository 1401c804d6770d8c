from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from chandlery.adapters import pki


def matches(certificate, key):
    public = load_pem_private_key(key.read_bytes(), None).public_key()
    return x509.load_pem_x509_certificate(certificate.read_bytes()).public_key() == public


@pytest.mark.parametrize("attempt", range(5))
def test_keys_that_many_need_at_once_are_made_once(tmp_path, attempt):
    def first_use(name):
        files = pki.ensure_key_files(tmp_path, name)
        return files, files.ca.read_bytes(), files.certificate.read_bytes()

    with ThreadPoolExecutor(8) as pool:
        uses = list(pool.map(first_use, ["server", "client"] * 4))
    assert matches(tmp_path / "ca.crt", tmp_path / "ca.key")
    for files, authority, certificate in uses:
        assert (authority, certificate) == (files.ca.read_bytes(), files.certificate.read_bytes())
        assert matches(files.certificate, files.key)
        x509.load_pem_x509_certificate(certificate).verify_directly_issued_by(
            x509.load_pem_x509_certificate(authority)
        )
