"""YAML, JSON and paths into them, as tenants and providers write them."""

import json
from io import StringIO

from django.test import RequestFactory
from dotenv import dotenv_values
from hypothesis import example
from hypothesis import strategies as st

from chandlery.cli.catalog import lock
from chandlery.cli.catalog.source_map import SourceMap
from chandlery.cli.client import env_file, json_input, parameters
from chandlery.cli.client.errors import CliError
from chandlery.contract.documents import from_yaml, to_yaml
from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.contract.kinds.secret_transform import SecretTransform
from chandlery.contract.redaction import redact
from chandlery.contract.rules.registry import ignored_fields
from chandlery.contract.rules.transforms import build_secret_data
from chandlery.core.accounts.sign_in.groups import parse_group_map, roles_for_groups
from chandlery.core.rest.bodies import StrictJsonParser
from tests.fuzz.inputs import JSON, TEXT, fuzz, mutated_json, mutated_text, try_parse

YAML_WORDS = [
    "!!int ",
    "!!set ",
    "!!omap ",
    "!!float ",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "---\n",
    "\\U",
    "=",
]
JSON_TEXT = mutated_text(
    '{"name": "orders", "size": 1.5e3, "list": [true, null, {"a": "\\u00e9"}]}',
    words=["\\ud800", "\\u0000", "NaN", '"name": 1,'],
)
PATH_WORDS = ["[*]", "[?@.a]", "[-1]", "[0:1]", "~", " in ", "=~/a/", " && ", " | $", "_", "\\u"]
PATHS = mutated_text(".nodes[0].host", "['a.b']", ".nodes[?@.port==1].host", words=PATH_WORDS)
NESTED = {"nodes": [{"host": "a", "port": 1}, {"host": "b", "port": [2]}], "a.b": "c"}


@fuzz(
    mutated_text(
        'kind: A\nspec:\n  a: [1, {b: "c"}]\n  d: |\n    text\n  e: 0x1F\n  f: 1:30.5\n',
        words=YAML_WORDS,
    )
)
def test_a_manifest_round_trips(text):
    if (document := try_parse(RefusedError, from_yaml, text)) is not None:
        assert json.dumps(from_yaml(to_yaml([document]))) == json.dumps(document)


@fuzz(JSON_TEXT, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_json_that_is_accepted_can_be_sent_on(text, encoding):
    body = text.encode(encoding)
    request = RequestFactory().generic("POST", "/", body, "application/json")
    over_rest = try_parse(RefusedError, StrictJsonParser().parse_body, request)
    assert json.dumps(over_rest, allow_nan=False, ensure_ascii=False).encode()
    from_a_file = try_parse(CliError, json_input.parse_json_object, body, "file")
    assert json.loads(json.dumps(from_a_file, allow_nan=False)) == from_a_file


@fuzz(PATHS, mutated_json(NESTED))
def test_a_transform_adds_its_key_or_is_refused(path, credentials):
    step = {"addKey": {"key": "out", "jsonPathExpression": f"{{{path[:500]}}}:5432"}}
    steps = [SecretTransform.model_validate(step)]
    if data := try_parse(RefusedError, build_secret_data, credentials, steps, "shop", {}):
        assert data["out"].endswith(b":5432")


@fuzz(PATHS, mutated_json(NESTED))
def test_an_ignored_field_changes_nothing_that_is_the_same_live(path, live):
    if not ignored_fields.path_error(f"${path}"):
        assert ignored_fields.preserve_ignored_fields(NESTED, NESTED, [f"${path}"]) == NESTED
        assert (
            ignored_fields.preserve_ignored_fields(NESTED, live, [f"${path}"]).keys()
            <= NESTED.keys()
        )
        if isinstance(live, dict):
            untouched = json.dumps(live)
            ignored_fields.preserve_ignored_fields(NESTED, live, [f"${path}"], replacing=True)
            assert json.dumps(live) == untouched


@fuzz(
    mutated_text(
        "pooler.enabled=on",
        "sizes=1,2",
        'tags={"a": 1}',
        "settings.log.level=3",
        words=["a." * 2000],
    )
)
@example("a." * 2000 + "a=1")
def test_a_cli_parameter_becomes_json_or_is_refused(pair):
    properties = {
        "pooler": {"properties": {"enabled": {"type": "boolean"}}},
        "sizes": {"type": "array", "items": {"type": "integer"}},
        "settings": {"additionalProperties": {"type": "string"}},
    }
    read = try_parse(CliError, parameters.read_parameters, {"properties": properties}, [pair], None)
    assert read is None or len(json.loads(json.dumps(read, allow_nan=False))) == 1


@fuzz(st.dictionaries(TEXT, mutated_text("p@ss ${HOME} it's", "a\\\nb"), max_size=3))
def test_dotenv_reads_back_what_is_written(values):
    named = try_parse(CliError, env_file.to_env_variables, values, "db") or {}
    if text := try_parse(CliError, env_file.render_env_file, named):
        assert named.items() <= dotenv_values(stream=StringIO(text)).items()


@fuzz(mutated_text('{"dba": "provider", "devs": ["acme/shop:developer", "acme:admin"]}'))
@example("[" * 5000)
def test_a_group_map_gives_roles_or_is_refused(text):
    if groups := try_parse(ChandleryError, parse_group_map, text):
        assert bool(roles_for_groups(groups, groups)) == any(groups.values())


@fuzz(JSON)
def test_redaction_hides_a_password_beside_anything(value):
    assert "hunter2" not in str(
        redact([value, {"password": [value, "hunter2"]}, "a://b:hunter2@c"])
    )


@fuzz(
    mutated_text("# A note.\nembedded Plan small r1 sha256:ab\r\nmy cluster Class a 2 sha256:cd\n")
)
def test_the_lock_file_round_trips(tmp_path, text):
    (tmp_path / lock.FILE).write_text(text, "utf-8")
    if rows := try_parse(ChandleryError, lock.read, tmp_path):
        lock.write(tmp_path, rows)
        assert set(lock.read(tmp_path)) == set({row[:3]: row for row in rows}.values())


@fuzz(
    mutated_text(
        'resources: ["plan.yaml"]\npatches:\n- patch: "- {path: /spec/a, value: 1}"\n',
        words=[*YAML_WORDS, "\\0", "\\ud800"],
    ),
    mutated_text("kind: Plan\nmetadata: {name: small}\nspec:\n  a: 2026-01-31\n", words=YAML_WORDS),
)
@example('patches: [{patch: "\\ud800"}]', "")
@example("resources: [plan.yaml]", "{kind: Plan, metadata: {name: small}, spec: {a: 2026-02-30}}")
@example("resources: [plan.yaml]", "{kind: Plan, metadata: {name: small}, spec: {a: !!set 1}}")
def test_a_fault_in_a_catalog_is_given_a_line(tmp_path, kustomization, plan):
    (folder := tmp_path / "clusters" / "own").mkdir(parents=True, exist_ok=True)
    (folder / "kustomization.yaml").write_text(kustomization, "utf-8")
    (folder / "plan.yaml").write_text(plan, "utf-8")
    sources = SourceMap(tmp_path, "own")
    manifest = {"kind": "Plan", "metadata": {"name": "small"}, "spec": {"a": 1}}
    findings = sources.findings or [sources.locate(manifest, ["spec", "a"], "Wrong.")]
    assert all(finding.line >= 1 and finding.file.endswith(".yaml") for finding in findings)
