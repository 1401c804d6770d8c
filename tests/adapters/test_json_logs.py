import json
import subprocess
import sys

SCRIPT = """
import logging.config
from chandlery.adapters import json_logs
from chandlery.controller.decision_log import Decision

logging.config.dictConfig(json_logs.logging_config())
logging.getLogger("urllib3").info("A library's chatter.")
logging.getLogger("chandlery.adapters.kube.watch").info("Watching.")
Decision("Secret", "acme-shop", "orders", "Create", reconciler="binding").log(10)
"""


def test_our_info_lines_are_json_with_their_fields_and_those_of_libraries_are_left_out():
    # In a process of its own, since the configuration is global.
    logged = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True
    ).stderr
    plain, decision = map(json.loads, logged.splitlines())
    assert (plain["level"], plain["message"]) == ("info", "Watching.")
    del decision["time"]
    assert decision == {
        "level": "info",
        "logger": "chandlery.controller.decision_log",
        "message": "Secret acme-shop/orders: Create [reconciler=binding requeue_seconds=10]",
        "kind": "Secret",
        "namespace": "acme-shop",
        "name": "orders",
        "decision": "Create",
        "reconciler": "binding",
        "reason": None,
        "requeue_seconds": 10,
    }
