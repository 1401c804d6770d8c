"""What engines print, and the settings that tenants give them."""

import json
import re

from hypothesis import example
from hypothesis import strategies as st

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.controller.families.clickhouse.client import quoted
from chandlery.controller.families.clickhouse.local.renaming import renamed
from chandlery.controller.families.postgresql import settings, wal
from chandlery.controller.families.postgresql.kubernetes import tuning
from chandlery.controller.families.postgresql.kubernetes.workload import _record
from chandlery.controller.families.valkey.kubernetes import reports
from chandlery.controller.planes.local.server import cause_in
from chandlery.controller.telemetry.logs import lines_of
from tests.fuzz.inputs import TEXT, altered, fuzz, spoilt

LOG = spoilt(
    "12:00 [7] ERROR:  syntax error at or near x\n12:00 STATEMENT:  SELECT\n\t1",
    words=["PASSWORD ", "IDENTIFIED BY "],
)


@fuzz(LOG, st.integers(0, 80), TEXT)
def test_a_log_shows_no_password_wherever_it_stands(log, at, search):
    text = f"{log[:at]}s3cr3t-value{log[at:]}\nALTER ROLE a PASSWORD 'typed-value'"
    shown = lines_of(text, ["s3cr3t-value"], "")
    assert not re.search("s3cr3t-value|typed-value", "\n".join(shown))
    assert set(lines_of(text, ["s3cr3t-value"], search)) <= set(shown)
    assert len(cause_in(log).splitlines()) <= 1


@fuzz(
    altered(
        {"logger": "postgres", "record": {"log_time": "1", "error_severity": "LOG", "message": "a"}}
    ).map(json.dumps)
    | TEXT
)
@example("[" * 5000)
def test_a_line_of_the_operators_log(line):
    assert _record(line)[-1:] in ("", "\n")


@fuzz(spoilt("0000000100000002000000FF.gz"))
def test_a_wal_segments_name(name):
    number = wal.number_of(name)
    assert number is None or number == int(name[8:16], 16) * 256 + int(name[16:24], 16)


@fuzz(spoilt("replica 1a2b 3c4d yes 120"))
@example(f"replica a b yes {'9' * 20}")
@example(f"replica a b yes {'9' * 5000}")
def test_a_valkey_pods_report(text):
    metadata = {
        "name": "cache-1",
        "labels": {reports.ROLE_LABEL: reports.REPLICA},
        "annotations": {reports.REPORT_KEY: text},
    }
    pod = {"metadata": metadata, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    assert 0 <= (reports.report_of(pod).member.lag_bytes or 0) < 2**63


@fuzz(
    st.sampled_from(sorted(settings.SCHEMA["properties"])),
    spoilt("64MB", "30 s", "-1", "100", "UTC"),
)
def test_a_setting_that_fits_its_pattern_is_judged(key, value):
    if re.search(settings.SCHEMA["properties"][key]["pattern"], value):
        shape = EffectiveConfiguration.model_construct(
            cpu="1", memory="1Gi", storage="10Gi", settings={key: value}
        )
        assert tuning.problem(shape) or tuning.parameters(shape)[key].isprintable()


@fuzz(spoilt("app.rows", "`app`.rows", "ENGINE = Merge(app,"))
@example("ENGINE = Merge(app,")
def test_moving_a_clickhouse_table_leaves_its_strings_alone(text):
    def statement(database):
        return "CREATE VIEW {}.a AS SELECT {}".format(database, quoted(text, "'"))

    assert renamed(statement("app"), "app", "copy") == statement("`copy`")
