"""Runs a copy of scripts/fetch-crds with its own pins, against a server on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.helpers.stack import CHECKOUT

FILES = {"first.yaml": b"kind: First\n", "second.yaml": b"kind: Second\n"}


@pytest.fixture
def upstream(tmp_path):
    (folder := tmp_path / "upstream/owner/repository/commit").mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def fetch(tmp_path, upstream):
    (scripts := tmp_path / "scripts").mkdir()
    script = shutil.copy(CHECKOUT / "scripts/fetch-crds", scripts)
    (scripts / "operator-crds.sha256").write_text(
        "# A comment\n\n"
        + "".join(
            f"{sha256(content).hexdigest()}  owner/repository/commit/{name}\n"
            for name, content in FILES.items()
        )
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "upstream")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield lambda port=server.server_port: subprocess.run(
            [sys.executable, script, f"--source=http://127.0.0.1:{port}"],
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            text=True,
            check=False,
        )
        server.shutdown()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / ".cache/operator-crds"


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def read_all(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_files_are_downloaded_once(fetch, cache, closed_port):
    assert fetch().returncode == 0
    assert fetch(closed_port).returncode == 0
    assert read_all(cache) == FILES


@pytest.mark.parametrize("name", ["first.yaml", "no-longer-pinned.yaml"])
def test_a_cache_that_is_not_as_pinned_is_replaced(fetch, cache, name):
    fetch()
    (cache / name).write_text("kind: Other\n")
    assert (fetch().returncode, read_all(cache)) == (0, FILES)


def test_a_wrong_checksum_fails_and_leaves_no_cache(fetch, upstream, cache):
    (upstream / "second.yaml").write_text("kind: Other\n")
    result = fetch()
    assert (result.returncode, cache.exists()) == (1, False)
    assert "second.yaml has the SHA-256" in result.stderr


def test_a_wrong_path_is_not_taken_for_a_missing_network(fetch, upstream, cache):
    (upstream / "second.yaml").unlink()
    result = fetch()
    assert (result.returncode, cache.exists()) == (1, False)
    assert "second.yaml does not exist" in result.stderr


def test_without_a_network_it_says_so_in_one_line(fetch, cache, closed_port):
    result = fetch(closed_port)
    [line] = result.stderr.splitlines()
    assert (result.returncode, cache.exists()) == (75, False)
    assert "will be skipped" in line
