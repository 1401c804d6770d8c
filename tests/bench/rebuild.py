"""Compares rebuilding the mirror from scratch with only listing the same objects in pages."""

import json
import re
from pathlib import Path
from statistics import median

from tests.bench.figures import seconds
from tests.bench.fleet import stopped


def measure_rebuild(stack, runs):
    """Returns the median seconds to rebuild and to list, and the process's peak MiB."""
    program = f"from tests.bench.rebuild import print_timings; print_timings({runs})"
    with stopped(stack, "mirror"):
        result = stack.run("manage", "shell", "-v0", "-c", program)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def print_timings(runs):
    """Alternates rebuilding and listing. Runs inside a console process."""
    from chandlery.core.mirror import sync
    from chandlery.core.mirror.connection import get_cluster
    from chandlery.core.mirror.models import MODELS_BY_KIND

    def read_only():
        return sum(
            len(page["items"])
            for table in MODELS_BY_KIND.values()
            for page in get_cluster().list_pages(table.KIND.API)
        )

    rebuilt, listed, counts = [], [], []
    for _ in range(runs):
        for table in MODELS_BY_KIND.values():
            table.objects.all().delete()
        rebuilt.append(seconds(sync.refresh))
        listed.append(seconds(lambda: counts.append(read_only())))
        assert sum(table.objects.count() for table in MODELS_BY_KIND.values()) == counts[-1]
    # Not `ru_maxrss`, which starts from that of the parent process.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    print(json.dumps([median(rebuilt), median(listed), peak]))
