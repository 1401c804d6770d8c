import os
import subprocess
from pathlib import Path

import pytest

from chandlery.cli.client.ca_file import values_with_ca_file
from chandlery.cli.client.errors import CliError
from tests.cli.client.test_end_to_end import CHANDLERY
from tests.helpers import catalog, fleet
from tests.helpers.stack import CHECKOUT

CREDENTIAL = {
    "values": {"uri": "postgresql://app:pw@db:5432/app?sslmode=verify-full"},
    "connection": {"caCertificate": "PEM", "client": {"uriCaParameter": "sslrootcert"}},
}


@pytest.mark.parametrize(
    "arguments",
    [("describe", "orders"), ("list", "-o", "json"), ("catalog", "digest", "postgresql")],
)
def test_a_closed_pipe_prints_no_error(live_api, arguments):
    live_api.put(catalog.to_manifest(fleet.service()))
    environment = os.environ | {"CHANDLERY_PROJECT": "acme-shop", "PYTHONPATH": str(CHECKOUT)}
    environment.pop("PYTHONUNBUFFERED", None)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        result = subprocess.run(
            [*CHANDLERY, *arguments],
            env=environment,
            stdout=closed,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert result.stderr == b""


def test_env_saves_the_ca_and_names_it_in_the_uri(tmp_path):
    assert Path(values_with_ca_file(CREDENTIAL, "orders", None)["caFile"]).read_text() == "PEM"
    values = values_with_ca_file(CREDENTIAL, "orders", tmp_path / "a & b.crt")
    assert values["uri"].endswith(f"?sslmode=verify-full&sslrootcert={tmp_path}/a%20%26%20b.crt")


def test_env_overwrites_no_other_file_with_the_ca(tmp_path):
    (notes := tmp_path / "notes").write_text("Mine.")
    with pytest.raises(CliError, match="holds something else"):
        values_with_ca_file(CREDENTIAL, "orders", notes)
    assert notes.read_text() == "Mine."
