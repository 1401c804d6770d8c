"""`python -m runtime.families ORDER`: one of a family's jobs. Its last line says why it failed."""

import sys
from pathlib import Path

from adapters.home import Home
from contract.errors import ChandleryError
from runtime.families import SERVERS
from runtime.families.shared import jobs
from runtime.planes.local import LocalPlane

if __name__ == "__main__":
    order = jobs.AS_JSON.validate_json(Path(sys.argv[1]).read_bytes())
    try:
        jobs.carry_out(order, SERVERS[order.family], LocalPlane("", Home.from_environment(), []))
    except (ChandleryError, OSError) as error:
        sys.exit(" ".join(str(error).split()))
