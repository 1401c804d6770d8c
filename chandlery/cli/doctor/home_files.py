"""Checks a home's files: permissions, settings, programs, free space and certificates."""

import os
import shlex
import stat
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from cryptography import x509

from chandlery.adapters.disk_space import DiskLevel, list_disks
from chandlery.adapters.files import find_inaccessible_parent
from chandlery.adapters.home import Home
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.https_certificate import HttpsCertificate
from chandlery.adapters.service_users import get_sample_account
from chandlery.adapters.tools import KUSTOMIZE, tools_folder
from chandlery.cli.doctor.findings import DoctorFinding, failed, passed, warned
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import utc_now
from chandlery.stack import application, control, control_plane, settings_file
from chandlery.stack.backup import programs

_PRIVATE_PATTERNS = (
    *("state", "console", "kubernetes", "supervisor", "logs", "mail", "upgrade-backups"),
    *("*.kubeconfig", "demo.json", "chandlery.env", "*/*.key", "https/*/*.key", "https/*/*.pem"),
)
_EXPIRY_NOTICE = timedelta(days=14)


def check_permissions(home: Home) -> Iterator[DoctorFinding]:
    problems = []
    if home.root.stat().st_mode & 0o022:
        problems.append(f"Others can write to {home.root}. {_format_chmod('go-w', home.root)}")
    for path in sorted(path for pattern in _PRIVATE_PATTERNS for path in home.root.glob(pattern)):
        if path.stat().st_mode & 0o077:
            problems.append(f"{path} is open to other users. {_format_chmod('go=', path)}")
    if account := get_sample_account():
        for folder in (home.root / "engines", tools_folder() / "bin"):
            if closed := find_inaccessible_parent(folder, account):
                problems.append(
                    f"Databases run as {account.name}, who cannot enter {closed}."
                    f" {_format_chmod('go+x', closed)}"
                )
    if not os.access(home.root, os.W_OK):
        problems.append(f"{home.root} cannot be written to. Check its owner and its mount.")
    yield from map(failed, problems)
    if not problems:
        mode = stat.filemode(home.root.stat().st_mode)
        yield passed(f"{home.root} ({mode}) keeps its keys private.")


def check_settings(home: Home) -> Iterator[DoctorFinding]:
    path, running = settings_file.get_path(home), control.find_up(home)
    try:
        control.check_settings(home, control.get_stack_environment(home))
    except ChandleryError as error:
        yield failed(str(error))
        return
    if running and path.exists() and path.stat().st_mtime > running.started:
        yield warned(f"{path} has changed since the last start. Run `chandlery restart`.")
    else:
        yield passed("The settings are valid.")


def check_programs(home: Home) -> Iterator[DoctorFinding]:
    embedded = home.read_state().get("cluster", "embedded") == "embedded"
    toolsets = (*(control_plane.TOOLS if embedded else ()), KUSTOMIZE, *application.TOOLS)
    absent = [tools.name for tools in toolsets if not tools.is_installed]
    if absent:
        yield failed(
            f"{tools_folder()} lacks {', '.join(absent)}. Check CHANDLERY_TOOLS."
            " The next start downloads what is missing."
        )
    missing = programs.find_missing(home, home)
    for path in missing:
        yield failed(f"An engine needs {path}, which is missing. Install it again.")
    if not (absent or missing):
        yield passed("Every program of the stack and of its engines is installed.")


def check_free_space(home: Home) -> Iterator[DoctorFinding]:
    findings = {DiskLevel.OK: passed, DiskLevel.LOW: warned}
    for disk in list_disks(home):
        yield findings.get(disk.space.level, failed)(disk.describe(disk.space.level))


def check_certificates(home: Home) -> Iterator[DoctorFinding]:
    renewal = (
        "Check the clock, run `chandlery restart`, and look for a renewal error in its output."
    )
    paths = sorted([*home.root.glob("*/*.crt"), *home.root.glob("engines/*/config/*.crt")])
    remedies, expiries, https = dict.fromkeys(paths, renewal), [], HttpsSettings.load(home)
    if https.host and https.url:
        served = HttpsCertificate(home, https.host, https.files).served_file
        if served.exists():
            remedies[served] = f"Renew {https.files[0]}." if https.files else renewal
    for path, remedy in remedies.items():
        try:
            expires = x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
        except ValueError:
            yield failed(f"{path} is not a certificate in PEM. Put it back from a backup.")
            continue
        if expires > utc_now() + _EXPIRY_NOTICE:
            expiries.append((expires, path))
            continue
        yield failed(
            f"{path} {'expires' if expires > utc_now() else 'expired'} on {expires:%Y-%m-%d}."
            f" {remedy}"
        )
    if expiries:
        expires, path = min(expiries)
        yield passed(
            f"Valid certificates: {len(expiries)}. The first to expire is"
            f" {path.relative_to(home.root)}, on {expires:%Y-%m-%d}."
        )


def _format_chmod(mode: str, path: Path) -> str:
    return f"Run `chmod {mode} {shlex.quote(str(path))}`."
