"""A tenant's templates, and the rows that fill them."""

import json

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.kinds.tenant_template import TemplateEntry
from chandlery.contract.rules.registry import rendering, rows
from console.registries.manifests import format_template_yaml, parse_template_yaml
from tests.fuzz.inputs import fuzz, mutated_json, mutated_text, try_parse

ROW = rows.RegistryRow("oak", "https://oak.example/", "1", {"plan": '{"size": 2}'})
VARIABLES = ROW.variables("crm", "app")
ENTRY = {
    "id": "settings",
    "nameTemplate": "{{ .uid }}-settings",
    "labelsTemplate": {"host": "{{ .host }}"},
    "dependIds": [],
    "ignoreFields": ["$.data.host"],
    "spec": {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"annotations": {"a": "b"}},
        "data": {"host": "{{ .hostOrUrl | toHost }}"},
    },
}
TEMPLATE = {
    "apiVersion": TenantTemplate.API.api_version,
    "kind": "TenantTemplate",
    "metadata": {"name": "app", "labels": {"a": "b"}},
    "spec": {"registryId": "crm", "configMaps": [ENTRY]},
}


@fuzz(
    mutated_text(
        '{{ .uid | printf "%5s-%d" | trunc63 }}',
        "{{- range $i, $e := until 3 }}{{ if eq $i 1 }}{{ $e }}{{ end }}{{ end -}}",
        '{{ define "a" }}{{ (fromJson .plan).size }}{{ end }}{{ template "a" . }}',
        words=["\\xff", "\\ud800", "%c", " else ", " index ", " b64dec ", "/*", " nil"],
    )
)
def test_a_go_template_renders_or_says_why_not(source):
    [fault] = SANDBOX.check_syntax([source])
    try:
        [text] = SANDBOX.render([source], VARIABLES)
    except RefusedError as refused:
        text = str(refused)
    else:
        assert not fault
    assert b"ended without an answer" not in text.encode()


@fuzz(mutated_json(TEMPLATE, ["name", "labels", "targetNamespace", "timeoutSeconds", "metadata"]))
def test_a_template_that_is_accepted_is_shown_as_it_was_read_and_can_be_rendered(document):
    text = json.dumps(document, ensure_ascii=False)
    if (template := try_parse(RefusedError, parse_template_yaml, text, "shop", "crm")) is None:
        return
    assert (
        parse_template_yaml(format_template_yaml(template.manifest()), "shop", "crm").spec
        == template.spec
    )
    spec = (
        try_parse(RefusedError, rendering.render_tenant_spec, template, VARIABLES, SANDBOX.render)
        or {}
    )
    for entry in map(TemplateEntry.model_validate, spec.get("configMaps", ())):
        manifest = try_parse(
            RefusedError, rendering.render_manifest, entry, "shop", VARIABLES, SANDBOX.render
        )
        assert manifest is None or manifest["metadata"]["name"].isprintable()


@fuzz(mutated_text("oak"), mutated_text("{{ .uid }}", words=["\ud800"]))
def test_a_rows_value_stays_text(uid, value):
    row = rows.RegistryRow(uid, "oak.example", "1", {"plan": value})
    if problem := dict(rows.find_invalid_rows([row])).get(uid) or rows.name_problem(uid, "app"):
        assert (problem.uid + problem.message).isprintable()
        return
    assert rows.RegistryRow.from_tenant(uid, row.annotations()) == row
    assert SANDBOX.render(["{{ .plan }}"], row.variables("crm", "app")) == [value]
