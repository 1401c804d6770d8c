"""Runs all of the doctor's checks, and prints their findings."""

from collections.abc import Callable, Iterator
from functools import partial

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError, KubeError
from chandlery.cli.doctor import installation, planes, processes
from chandlery.cli.doctor.findings import DoctorFinding, failed
from chandlery.contract.errors import ChandleryError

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
}


def print_report(cluster: Cluster) -> bool:
    """Prints a line for each finding. Returns whether all is well."""
    problems = 0
    for title, check in _CHECKS.items():
        for finding in _run_check(check, cluster):
            problems += not finding.ok
            print(f"{'ok' if finding.ok else 'PROBLEM':<8} {title:<12} {finding.text}")
    print(f"\n{problems} problem{'s' * (problems > 1)}." if problems else "\nAll is well.")
    return not problems


def _run_check(check: Check, cluster: Cluster) -> Iterator[DoctorFinding]:
    try:
        yield from check(cluster)
    except ForbiddenError as error:
        yield failed(f"Not checked: {error}")
    except KubeError:
        raise  # No other check would get further.
    except ChandleryError as error:
        yield failed(str(error))
