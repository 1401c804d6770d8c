"""The rendered commands and app.ini, with the real API server and a real store.

conda-forge has no Forgejo. Gitea, of which it is a fork, stands in: it has the same commands.
"""

import io
import json
import subprocess
import tarfile
from contextlib import suppress
from string import Template

import pytest

from chandlery.adapters.tools import Toolset
from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.forgejo import marker
from chandlery.controller.families.forgejo.blueprint import BLUEPRINT
from chandlery.controller.families.forgejo.kubernetes.server import EXECUTABLE
from tests.kubernetes.fake_operators.forgejo import DEVELOPMENT
from tests.kubernetes.node import final_backup, running_node

pytestmark = pytest.mark.long
GITEA = Toolset("gitea", ("gitea==1.25.5", "python=3.13"))
_REPOSITORY = "administrator/qualification"


@pytest.fixture
def node(env):
    with running_node(env, GITEA, {EXECUTABLE: str(GITEA.program("gitea"))}) as running:
        yield running


def routed(node, login):
    """Returns the login with the address of the pod behind its host."""
    [(host, port)] = node.route(login["host"]).values()
    url = login["apiUrl"].replace(f"{login['host']}:{login['port']}", f"{host}:{port}")
    return login | {"host": host, "port": str(port), "apiUrl": url}


def login_of(node, subject):
    return routed(node, node.env.secret(subject.ready().bind()))


def push(login, folder, word):
    """Clones with the console's snippet, and pushes a commit."""
    folder.mkdir()
    (folder / "ca.crt").write_text(login["ca.crt"])
    [snippet] = [item.template for item in BLUEPRINT.snippets if item.title == "git"]
    values = login | {"ca_file": "ca.crt", "username": "{username}:{password}".format(**login)}
    clone = Template(snippet).substitute(values).replace("OWNER/REPOSITORY", _REPOSITORY)
    script = f"""{clone}
        cd qualification
        printf {word} >word
        git -c user.name=Test -c user.email=test@example.com commit -am Change
        git push"""
    environment = {"PATH": f"{GITEA.prefix}/bin:/usr/bin:/bin", "HOME": str(folder)}
    subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, check=True)


def volume_of(node, subject):
    return node.claim(f"data-{subject.status['topology']['primary']}")


def test_it_takes_a_push_and_changes_and_keeps_its_data(node, env, tmp_path):
    subject = node.create(DEVELOPMENT)
    binding = subject.bind()
    old = routed(node, env.secret(binding))
    marker.write(old, "rope")
    push(old, tmp_path / "clone", "tar")
    with pytest.raises(ChandleryError, match="answers 403"):
        marker.call_api(old, "GET", f"repos/{_REPOSITORY}/hooks/git")
    local = {
        "repo_name": "copy",
        "clone_addr": f"{volume_of(node, subject)}/repos/{_REPOSITORY}.git",
    }
    with pytest.raises(ChandleryError, match="not allowed to import local"):
        marker.call_api(old, "POST", "repos/migrate", local)

    subject.run("RotateCredentials")
    with pytest.raises(ChandleryError, match="answers 401"):
        marker.read(old)
    login = routed(node, env.secret(binding))
    subject.run("UpdateParameters", parameters={"DEFAULT_BRANCH": "trunk"})
    repository = json.loads(marker.call_api(login, "POST", "user/repos", {"name": "new"}))
    assert repository["default_branch"] == "trunk"
    assert marker.read(login) == ["tar"]

    marker.call_api(login, "POST", "admin/users/administrator/rename", {"new_username": "former"})
    subject.run("Hibernate")
    assert not node.pods
    subject.run("Resume")
    assert marker.call_api(login, "GET", "repos/former/qualification/raw/word") == "tar"
    logs = "".join(log.read_text() for log in node.folder.glob("*.log"))
    assert "Starting new Web server" in logs
    assert login["password"] not in logs


def test_a_backup_restores_and_a_damaged_one_does_not(node, env, tmp_path):
    subject = node.create(DEVELOPMENT)
    marker.write(login_of(node, subject), "rope")
    volume = volume_of(node, subject)
    (volume / f"repos/{_REPOSITORY}.git/refs/heads/main.lock").touch()
    backup = subject.back_up()
    assert subject.drill()["reason"] == "DrillPassed"

    status, copy = node.restore(subject, backup)
    assert status["phase"] == "Succeeded", status
    login = login_of(node, copy)
    assert marker.read(login) == ["rope"]
    push(login, tmp_path / "clone", "tar")
    assert marker.read(login) == ["tar"]
    for key, same in (("data/SECRET_KEY", True), ("keys/INTERNAL_TOKEN", False)):
        assert ((volume / key).read_text() == (volume_of(node, copy) / key).read_text()) == same

    folder = backup["spec"]["backupName"] + "/"
    [dump] = [key for key in subject.files() if key.endswith(f"{folder}dump.tar.gz")]
    with tarfile.open(fileobj=io.BytesIO(env.bucket.read(dump))) as archive:
        assert {path.partition("/")[0] for path in archive.getnames()} == {
            *("repos", "data", "app.ini", "gitea-db.sql")
        }
    stored = list(env.bucket.list_objects(dump.rpartition("/")[0]))
    for name in ("forgejo.db", "dump.tar.gz"):
        [file] = [item for item in stored if item.key.endswith(folder + name)]
        env.bucket.write(file.key, bytes(file.size))
        status, _ = node.restore(subject, backup)
        assert status["phase"] == "Rejected", status
        assert f"The backup is damaged: {name}" in status["message"]


def test_a_backup_fails_for_an_incomplete_repository(node):
    subject = node.create(DEVELOPMENT)
    marker.write(login_of(node, subject), "rope")
    folder = volume_of(node, subject) / f"repos/{_REPOSITORY}.git"
    (folder / "refs/heads/ahead").write_text("1" * 40 + "\n")
    assert f"{_REPOSITORY} is not whole" in subject.request("Backup")["message"]
    folder.rename(folder.with_name("other.git"))
    assert f"lacks the repository {_REPOSITORY}" in subject.request("Backup")["message"]


def test_a_backup_has_earlier_writes_and_a_final_backup_has_every_write(node, env):
    subject = node.create(DEVELOPMENT)
    login, acknowledged = login_of(node, subject), []
    marker.write(login, "rope")

    def write(_):
        with suppress(ChandleryError):
            issue = marker.call_api(login, "POST", f"repos/{_REPOSITORY}/issues", {"title": "Fray"})
            acknowledged.append(json.loads(issue)["number"])

    def issues_in(backup):
        status, copy = node.restore(subject, backup)
        assert status["phase"] == "Succeeded", status
        answer = marker.call_api(login_of(node, copy), "GET", f"repos/{_REPOSITORY}")
        return json.loads(answer)["open_issues_count"]

    write(None)
    env.fake_operators.add(write)
    backup = subject.back_up()
    env.fake_operators.remove(write)
    assert 1 <= issues_in(backup) < acknowledged[-1]

    env.fake_operators.add(write)
    subject.delete("SnapshotAndDelete")
    env.fake_operators.remove(write)
    assert issues_in(final_backup(subject)) == acknowledged[-1]
