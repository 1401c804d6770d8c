"""The driver's state keeps the keys that earlier releases stored in its Secret."""

import json
from datetime import UTC, datetime

from chandlery.controller.planes.kubernetes.driver_state import DriverState

STORED = {
    "copies": {
        "drill": {
            "name": "orders-1a2b3c4d-try",
            "origin": {
                "engine": {"namespace": "shop", "name": "orders", "uid": "1"},
                "store": {
                    "endpoint": "https://s3.example.com",
                    "bucket": "backups",
                    "region": "us-east-1",
                    "root": "shop/orders-1",
                    "secret": "orders-1a2b3c4d-store",
                },
                "backup": {
                    "name": "nightly",
                    "id": "nightly",
                    "folders": ["shop/orders-1/backups/nightly"],
                    "facts": {"beginWal": "000000010000000000000002"},
                    "sizeBytes": 4096,
                    "parameters": {},
                },
                "moment": "2026-12-01T03:00:00Z",
                "archiveEnd": "000000010000000000000005",
            },
            "upgradeTo": "",
            "verdict": "A table is damaged.",
            "hosts": ["*.shop.svc"],
            "tls": {"certificate": "certificate", "key": "key"},
        }
    },
    "users": {"gone": None},
    "closed": True,
    "retained": True,
    "superuser": "secret",
    "wishes": {"topics": {"events": {}}},
    "errand": {
        "request": {"id": "2", "kind": "CreateTopic", "parameters": {"topic": "events"}},
        "before": {"topics": {}},
        "outcome": None,
    },
}


def test_stored_state_is_read_into_every_renamed_field():
    state = DriverState.model_validate_json(json.dumps(STORED))
    assert (state.tenants_blocked, state.superuser_password) == (True, "secret")
    assert state.desired_state == {"topics": {"events": {}}}
    assert state.custom_operation.previous_desired_state == {"topics": {}}
    assert state.copies["drill"].drill_error == "A table is damaged."
    assert state.copies["drill"].origin.target_time == datetime(2026, 12, 1, 3, tzinfo=UTC)


def test_state_is_written_with_the_keys_that_it_was_stored_with():
    state = DriverState.model_validate_json(json.dumps(STORED))
    assert json.loads(state.model_dump_json(by_alias=True)) == STORED
