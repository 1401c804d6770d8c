"""Rebuilding the mirror from nothing, beside only reading the same objects page by page."""

import json
import re
from pathlib import Path
from statistics import median

from tests.bench.crowd import stopped
from tests.bench.figures import seconds


def rebuilding(stack, runs):
    """Medians: seconds to rebuild, seconds to list, and the peak MiB of the process that does."""
    program = f"from tests.bench.rebuild import take_turns; take_turns({runs})"
    with stopped(stack, "mirror"):
        done = stack.run("manage", "shell", "-v0", "-c", program)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def take_turns(runs):
    """In a process of the console's."""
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
