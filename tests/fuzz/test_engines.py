"""What engines print, and the settings that tenants give them."""

import json
import re

from hypothesis import example
from hypothesis import strategies as st

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.controller.families.clickhouse.client import quote
from chandlery.controller.families.clickhouse.local.rename import rename_database
from chandlery.controller.families.postgresql import settings, wal
from chandlery.controller.families.postgresql.kubernetes import tuning
from chandlery.controller.families.postgresql.kubernetes.workload import _format_log_line
from chandlery.controller.families.valkey.kubernetes import reports
from chandlery.controller.planes.local.server import find_error_line
from chandlery.controller.telemetry.logs import redact_and_search
from tests.fuzz.inputs import TEXT, fuzz, mutated_json, mutated_text

LOG = mutated_text(
    "12:00 [7] ERROR:  syntax error at or near x\n12:00 STATEMENT:  SELECT\n\t1",
    words=["PASSWORD ", "IDENTIFIED BY "],
)


@fuzz(LOG, st.integers(0, 80), TEXT)
def test_a_log_shows_no_password_wherever_it_stands(log, at, search):
    text = f"{log[:at]}s3cr3t-value{log[at:]}\nALTER ROLE a PASSWORD 'typed-value'"
    shown = redact_and_search(text, ["s3cr3t-value"], "")
    assert not re.search("s3cr3t-value|typed-value", "\n".join(shown))
    assert set(redact_and_search(text, ["s3cr3t-value"], search)) <= set(shown)
    assert len(find_error_line(log).splitlines()) <= 1


@fuzz(
    mutated_json(
        {"logger": "postgres", "record": {"log_time": "1", "error_severity": "LOG", "message": "a"}}
    ).map(json.dumps)
    | TEXT
)
@example("[" * 5000)
def test_an_operator_log_line_is_formatted_or_dropped(line):
    assert _format_log_line(line)[-1:] in ("", "\n")


@fuzz(mutated_text("0000000100000002000000FF.gz"))
def test_a_wal_segment_name_gives_its_number_or_none(name):
    number = wal.segment_number(name)
    assert number is None or number == int(name[8:16], 16) * 256 + int(name[16:24], 16)


@fuzz(mutated_text("replica 1a2b 3c4d yes 120"))
@example(f"replica a b yes {'9' * 20}")
@example(f"replica a b yes {'9' * 5000}")
def test_a_valkey_pod_report_gives_a_lag_in_range(text):
    metadata = {
        "name": "cache-1",
        "labels": {reports.ROLE_LABEL: reports.REPLICA},
        "annotations": {reports.REPORT_ANNOTATION: text},
    }
    pod = {"metadata": metadata, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    assert 0 <= (reports.parse_report(pod).member.lag_bytes or 0) < 2**63


@fuzz(
    st.sampled_from(sorted(settings.SETTINGS_SCHEMA["properties"])),
    mutated_text("64MB", "30 s", "-1", "100", "UTC"),
)
def test_a_setting_that_fits_its_pattern_is_refused_or_printable(key, value):
    if re.search(settings.SETTINGS_SCHEMA["properties"][key]["pattern"], value):
        config = EffectiveConfiguration.model_construct(
            cpu="1", memory="1Gi", storage="10Gi", settings={key: value}
        )
        assert tuning.check_settings(config) or tuning.build_parameters(config)[key].isprintable()


@fuzz(mutated_text("app.rows", "`app`.rows", "ENGINE = Merge(app,"))
@example("ENGINE = Merge(app,")
def test_moving_a_clickhouse_table_leaves_its_strings_alone(text):
    def statement(database):
        return "CREATE VIEW {}.a AS SELECT {}".format(database, quote(text, "'"))

    assert rename_database(statement("app"), "app", "copy") == statement("`copy`")
