from collections.abc import Callable, Iterator
from functools import partial

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import Forbidden, KubeError
from chandlery.cli.doctor import installed, planes, running
from chandlery.cli.doctor.findings import Finding, wrong
from chandlery.contract.errors import ChandleryError

Check = Callable[[Cluster], Iterator[Finding]]

_CHECKS: dict[str, Check] = {
    "Version": installed.version,
    "CRDs": partial(installed.objects, "crds"),
    "Admission": partial(installed.objects, "admission"),
    "RBAC": partial(installed.objects, "rbac"),
    "Secrets": running.secrets,
    "Pods": running.pods,
    "Leases": running.leases,
    "Operators": planes.operators,
    "Data planes": planes.families,
    "Storage": planes.storage_classes,
    "Backups": planes.backup_stores,
}


def report(cluster: Cluster) -> bool:
    """Prints a line for each finding. Returns whether all is well."""
    problems = 0
    for title, check in _CHECKS.items():
        for finding in _findings(check, cluster):
            problems += not finding.ok
            print(f"{'ok' if finding.ok else 'PROBLEM':<8} {title:<12} {finding.text}")
    print(f"\n{problems} problem{'s' * (problems > 1)}." if problems else "\nAll is well.")
    return not problems


def _findings(check: Check, cluster: Cluster) -> Iterator[Finding]:
    try:
        yield from check(cluster)
    except Forbidden as error:
        yield wrong(f"Not checked: {error}")
    except KubeError:
        raise  # No other check would get further.
    except ChandleryError as error:
        yield wrong(str(error))
