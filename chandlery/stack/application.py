"""The supervisord programs for Chandlery's own processes and for Celery's broker."""

import sys
from pathlib import Path

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.adapters.supervisor import Program, ProgramStage, long_flags
from chandlery.adapters.tools import VALKEY

TOOLS = (VALKEY,)


def celery_broker_program(home: Home) -> Program:
    folder = home.private_folder("valkey")
    settings = {
        "bind": LOOPBACK,
        "port": persistent_port(home, "valkey"),
        "requirepass": home.secret("valkey"),
        "dir": folder,
        # What must not be lost is in SQL, from where it is queued again.
        "save": "",
    }
    write_private(
        folder / "valkey.conf", "".join(f'{key} "{value}"\n' for key, value in settings.items())
    )
    return Program(
        "valkey", [VALKEY.program("valkey-server"), folder / "valkey.conf"], ProgramStage.STORE
    )


def _python_program(name: str, *arguments: str | Path) -> Program:
    return Program(
        name, [sys.executable, "-m", *arguments], ProgramStage.APPLICATION, inherit_environment=True
    )


def web_program(host: str, port: int) -> Program:
    flags = long_flags({"bind": f"{host}:{port}", "threads": 8, "graceful-timeout": 2})
    flags += ["--config=python:console.gunicorn_hooks", "--no-control-socket"]
    return _python_program("web", "gunicorn", "console.wsgi", *flags)


def mirror_program() -> Program:
    return _python_program("mirror", "django", "mirror")


def worker_program(home: Home) -> Program:
    flags = long_flags({"app": "console.celery", "workdir": home.private_folder("console")})
    quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    return _python_program("worker", "celery", *flags, "worker", "--pool=threads", *quiet)


def controller_program(home: Home, plane: str) -> Program:
    return _python_program(
        "controller", "chandlery.controller", home.kubeconfig("controller"), plane
    )
