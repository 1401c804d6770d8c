import sys

import pytest

from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.registry import blueprints_for_driver, import_marker_module
from scripts import support_matrix
from tests.helpers.stack import CHECKOUT


def test_the_manuals_table_is_the_generated_one():
    page = (CHECKOUT / support_matrix.DOC_PATH).read_text("utf-8")
    assert "| `Failover` | L | " in page
    assert (
        support_matrix.replace_table(page.replace("| `Backup` | L K", "| `Backup` | ?")) == page
    ), "Run scripts/generate."


@pytest.mark.parametrize(
    "family", sorted({*blueprints_for_driver("local"), *blueprints_for_driver("kubernetes")})
)
def test_every_family_can_be_qualified(family):
    marker = import_marker_module(family)
    assert callable(marker.write)
    assert callable(marker.read)


def test_qualifying_kafka_without_its_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "kafka", None)
    with pytest.raises(ChandleryError, match=r"Install chandlery\[kafka\]\.$"):
        import_marker_module("kafka")
    assert callable(import_marker_module("postgresql").write)
