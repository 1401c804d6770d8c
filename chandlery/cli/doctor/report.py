"""Runs all of the doctor's checks, and prints their findings."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError, KubeError
from chandlery.cli.connection import connect
from chandlery.cli.doctor import home_files, home_processes, installation, planes, processes
from chandlery.cli.doctor.findings import DoctorFinding, failed
from chandlery.contract.errors import ChandleryError
from chandlery.stack import control
from chandlery.stack.systemd import units

Check = Callable[[Cluster], Iterator[DoctorFinding]]

_CHECKS: dict[str, Check] = {
    "Version": installation.check_version,
    "CRDs": partial(installation.check_objects, "crds"),
    "Admission": partial(installation.check_objects, "admission"),
    "RBAC": partial(installation.check_objects, "rbac"),
    "Secrets": processes.check_secrets,
    "Pods": processes.check_pods,
    "Leases": processes.check_leases,
    "Operators": planes.check_operators,
    "Data planes": planes.check_planes,
    "Storage": planes.check_storage_classes,
    "Backups": planes.check_backup_stores,
    "Backup store": planes.check_local_backup_stores,
    "Recovery": planes.check_recovery,
}


_HOME_CHECKS: dict[str, Callable[[Home], Iterator[DoctorFinding]]] = {
    "Home": home_files.check_permissions,
    "Settings": home_files.check_settings,
    "Units": home_processes.check_units,
    "Processes": home_processes.check_processes,
    "Ports": home_processes.check_ports,
    "Programs": home_files.check_programs,
    "Free space": home_files.check_free_space,
    "Certificates": home_files.check_certificates,
    "Mail": home_processes.check_mail,
}


def print_report(kubeconfig: Path | None) -> bool:
    """Prints a line for each finding. Returns whether all is well."""
    home = Home.from_environment()
    on_this_machine = not kubeconfig and "KUBECONFIG" not in os.environ and _is_installation(home)
    problems = warnings = 0
    for title, finding in _check_home(home) if on_this_machine else _check(connect(kubeconfig)):
        problems, warnings = problems + (not finding.ok), warnings + finding.warning
        label = "WARNING" if finding.warning else "ok" if finding.ok else "PROBLEM"
        print(f"{label:<8} {title:<12} {finding.text}", flush=True)
    if problems:
        print(f"\n{problems} problem{'s' * (problems > 1)}.")
    elif warnings:
        print(f"\nNo problems, and {warnings} warning{'s' * (warnings > 1)}.")
    else:
        print("\nAll is well.")
    return not problems


def _is_installation(home: Home) -> bool:
    """Returns whether `up` has used the home. `manage.py` alone also makes one."""
    control.check_owner(home)
    return home.exists and bool("cluster" in home.read_state() or units.find_installed(home))


def _check_home(home: Home) -> Iterator[tuple[str, DoctorFinding]]:
    for title, check in _HOME_CHECKS.items():
        try:
            yield from ((title, finding) for finding in check(home))
        except (ChandleryError, OSError) as error:
            yield title, failed(f"Not checked: {error}")
    embedded = home.read_state().get("cluster", "embedded") == "embedded"
    try:
        yield from _check(
            cluster := Cluster(home.kubeconfig("admin")) if embedded else connect(None)
        )
        for finding in _run_check(planes.check_last_backups, cluster):
            yield "Backups", finding
    except ChandleryError as error:
        yield "Cluster", failed(f"Not checked, and neither are the backups: {error}")


def _check(cluster: Cluster) -> Iterator[tuple[str, DoctorFinding]]:
    for title, check in _CHECKS.items():
        yield from ((title, finding) for finding in _run_check(check, cluster))


def _run_check(check: Check, cluster: Cluster) -> Iterator[DoctorFinding]:
    try:
        yield from check(cluster)
    except ForbiddenError as error:
        yield failed(f"Not checked: {error}")
    except KubeError:
        raise  # No other check would get further.
    except ChandleryError as error:
        yield failed(str(error))
