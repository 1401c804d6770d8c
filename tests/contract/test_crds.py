import pytest

from chandlery.contract.crds import build_crd, build_crd_files
from chandlery.contract.kinds import KINDS
from tests.helpers.stack import CHECKOUT


def test_the_deployed_crds_are_the_generated_ones():
    deployed = {path.name: path.read_text() for path in (CHECKOUT / "deploy/crds").iterdir()}
    assert deployed == build_crd_files(), "Run scripts/generate."


def undescribed(schema, path):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if "description" not in field:
            yield f"{path}.{name}"
        yield from undescribed(field, f"{path}.{name}")


@pytest.mark.parametrize("kind", KINDS)
def test_every_crd_field_has_a_description(kind):
    schema = build_crd(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert sorted(undescribed(schema, "")) == [".apiVersion", ".kind", ".metadata"]
