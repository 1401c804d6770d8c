"""A real S3 server on loopback."""

import subprocess
from contextlib import contextmanager
from datetime import timedelta

from chandlery.adapters import pki
from chandlery.adapters.ports import LOOPBACK, is_port_free
from chandlery.adapters.s3 import Bucket
from chandlery.adapters.tools import Toolset, ensure_installed
from tests.helpers.stack import free_port
from tests.helpers.waiting import eventually

MINIO = Toolset("minio", ("minio-server==2025.01.20.14.49.07",))
KEY_ID, SECRET_KEY = "chandlery-test", "a-key-for-tests"


@contextmanager
def running_minio(folder, *names, tls=False):
    """Yields a `Bucket` for each name."""
    ensure_installed([MINIO])
    port = free_port()
    address = f"{LOOPBACK}:{port}"
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY_ID,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CI_CD": "on",
    }
    command = [MINIO.program("minio"), "server", "--quiet", "--address", address, folder / "s3"]
    endpoint, ca_certificate = f"{'https' if tls else 'http'}://{address}", ""
    if tls:
        authority = pki.create_ca("Store CA")
        pair = pki.issue_server_certificate(authority, LOOPBACK, timedelta(days=1))
        (certificates := folder / ".minio" / "certs").mkdir(parents=True)
        (certificates / "public.crt").write_text(pair.certificate)
        (certificates / "private.key").write_text(pair.key)
        command += ["--certs-dir", certificates]
        ca_certificate = authority.certificate
    buckets = [
        Bucket(endpoint, name, "us-east-1", KEY_ID, SECRET_KEY, ca_certificate) for name in names
    ]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: not is_port_free(port))
            for bucket in buckets:
                bucket._client.make_bucket(bucket.name)
            yield buckets
        finally:
            process.kill()
