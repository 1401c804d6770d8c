"""A deployed process takes everything from its environment."""

import json
import subprocess
import sys

import pytest

from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT

COMPLETE = {
    "CHANDLERY_DEPLOYED": "on",
    "CHANDLERY_URL": "https://databases.demo.example",
    "CHANDLERY_KUBERNETES_URL": "https://kubernetes.demo.example",
    "CHANDLERY_SECRET_KEY": "0123456789abcdef" * 4,
    "CHANDLERY_TELEMETRY_TOKEN": "fedcba9876543210" * 4,
    "CHANDLERY_DATABASE_URL": "postgresql://me:p%40ss%2F%23+@db.invalid/console?sslmode=require\n",
    "CHANDLERY_BROKER_URL": "rediss://:hidden@valkey.invalid/0",
    "CHANDLERY_EMAIL_URL": "smtp+tls://me:p%40ss@mail.invalid:587",
    "CHANDLERY_OIDC_ISSUER": "https://id.invalid",
    "CHANDLERY_OIDC_CLIENT_ID": "chandlery",
    "CHANDLERY_OIDC_CLIENT_SECRET": "$CHANDLERY_URL",
}
_PRINT = """
import json, console.settings as settings
print(json.dumps({k: v for k, v in vars(settings).items() if k.isupper()}, default=str))
"""


@pytest.fixture
def run(tmp_path):
    def running(*command, **changes):
        homes = {"HOME": str(tmp_path), "CHANDLERY_HOME": str(tmp_path / "home")}
        return subprocess.run(
            command or [sys.executable, "-c", _PRINT],
            env=COMPLETE | homes | {f"CHANDLERY_{key}": value for key, value in changes.items()},
            cwd=CHECKOUT,
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
        )

    return running


def test_the_deployment_check_is_clean_and_makes_no_home(run, tmp_path):
    result = run(sys.executable, "manage.py", "check", "--deploy", "--fail-level=WARNING")
    assert result.returncode == 0, result.stderr
    assert list(tmp_path.iterdir()) == []


def test_special_characters_in_passwords_are_preserved(run):
    settings = json.loads(run().stdout)
    database = settings["DATABASES"]["default"]
    assert (database["PASSWORD"], database["OPTIONS"]["sslmode"]) == ("p@ss/#+", "require")
    assert (settings["EMAIL_HOST_PASSWORD"], settings["EMAIL_USE_TLS"]) == ("p@ss", True)
    (app,) = settings["SOCIALACCOUNT_PROVIDERS"]["openid_connect"]["APPS"]
    assert app["secret"] == "$CHANDLERY_URL"


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ("serve web", "SECRET_KEY DATABASE_URL"),
        ("serve mirror", "OIDC_CLIENT_SECRET"),
        ("serve worker", "BROKER_URL EMAIL_URL"),
        ("serve controller kubernetes", "TELEMETRY_TOKEN"),
        ("manage migrate", "DATABASE_URL"),
    ],
)
def test_a_missing_secret_stops_the_start_with_its_name(run, command, missing):
    result = run(*FROM_CHECKOUT, *command.split(), **dict.fromkeys(missing.split(), ""))
    names = ", ".join(f"CHANDLERY_{name}" for name in missing.split())
    assert result.returncode == 1
    assert (
        result.stderr == f"chandlery: {names} must be set. See docs/administrators/deploying.md.\n"
    )


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SECRET_KEY", "hidden"),
        ("URL", "http://hidden.invalid"),
        ("DATABASE_URL", "postgresql://me:hidden/word@db.invalid/console"),
        ("EMAIL_URL", "filemail:///hidden"),
        ("KUBERNETES_CA", "hidden"),
    ],
)
def test_a_bad_setting_is_named_but_not_shown(run, variable, value):
    result = run(**{variable: value})
    assert f"Error: CHANDLERY_{variable} " in result.stderr.splitlines()[-1]
    assert "hidden" not in result.stderr
