"""Runs one job of a family, given its JSON file. The last line of output says why it failed."""

import sys
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.local import jobs
from chandlery.controller.planes.local.plane import LocalPlane

if __name__ == "__main__":
    spec = jobs.JOB_SPEC_ADAPTER.validate_json(Path(sys.argv[1]).read_bytes())
    try:
        plane = LocalPlane("", Home.from_environment(), [])
        jobs.run_job(spec, FAMILIES[spec.family].server, plane)
    except (ChandleryError, OSError) as error:
        sys.exit(" ".join(str(error).split()))
