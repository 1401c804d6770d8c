"""Every command, option, variable, REST field and CRD field of the release is still there."""

import re
import sys

import pytest
import yaml

from tests.helpers.stack import CHECKOUT
from tests.release import checkout
from tests.release.old_home import commands_and_options, openapi_of


def fields_of(schema, path, definitions, seen=()):
    """Yields the path of every field in a JSON Schema, and of every value that it lists."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in seen:
            yield from fields_of(definitions[name], path, definitions, (*seen, name))
        return
    yield path
    yield from (f"{path}={value}" for value in schema.get("enum", ()))
    children = [(f"{path}.{key}", value) for key, value in schema.get("properties", {}).items()]
    children += [(f"{path}[]", schema.get(key)) for key in ("items", "additionalProperties")]
    children += [(path, part) for key in ("anyOf", "allOf") for part in schema.get(key, ())]
    for child_path, child in children:
        if isinstance(child, dict):
            yield from fields_of(child, child_path, definitions, seen)


def rest_fields(document):
    definitions = document["components"]["schemas"]
    for route, methods in document["paths"].items():
        for method, operation in methods.items():
            call = f"{method} {route}"
            yield from (f"{call} ?{param['name']}" for param in operation.get("parameters", ()))
            bodies = {"request": operation.get("requestBody", {})} | operation["responses"]
            for status, body in bodies.items():
                for media in body.get("content", {}).values():
                    yield from fields_of(media["schema"], f"{call} {status}", definitions)


def crd_fields(texts):
    for text in texts:
        crd = yaml.load(text, yaml.CSafeLoader)
        for version in crd["spec"]["versions"]:
            kind = f"{crd['metadata']['name']}/{version['name']}"
            yield from fields_of(version["schema"]["openAPIV3Schema"], kind, {})


def variables_in(texts):
    return {name for text in texts for name in re.findall(r"CHANDLERY_[A-Z_]+", text)}


@pytest.mark.slow
def test_commands_and_options(upgraded):
    assert "chandlery operate --dry-run" in upgraded.options
    assert upgraded.options - commands_and_options(sys.executable) == set()


@pytest.mark.slow
def test_rest_routes_and_fields(upgraded):
    released = set(rest_fields(upgraded.openapi))
    assert "post /api/v1/projects/{project}/services request.plan" in released
    assert released - set(rest_fields(openapi_of(upgraded.stack))) == set()


def test_crd_fields():
    released = set(crd_fields(map(checkout.read, checkout.files_in("deploy/crds"))))
    today = crd_fields(path.read_text() for path in CHECKOUT.glob("deploy/crds/*.yaml"))
    assert "managedservices.services.kube-dc.com/v1alpha1.spec.deletionPolicy=Retain" in released
    assert released - set(today) == set()


def test_documented_variables():
    pages = [path for path in checkout.files_in("docs") if path.endswith(".md")]
    released = variables_in(map(checkout.read, pages))
    today = variables_in(path.read_text() for path in CHECKOUT.glob("docs/**/*.md"))
    assert "CHANDLERY_HOME" in released
    assert released - today == set()
