import pytest

from chandlery.cli.catalog import matrix
from chandlery.cli.catalog.families import blueprints_on, marker_of
from tests.helpers.stack import CHECKOUT


def test_the_manuals_table_is_the_generated_one():
    page = (CHECKOUT / matrix.PAGE).read_text("utf-8")
    assert "| `Failover` | L | " in page
    assert matrix.with_table(page.replace("| `Backup` | L K", "| `Backup` | ?")) == page, (
        "Run scripts/generate."
    )


@pytest.mark.parametrize("family", sorted({*blueprints_on("local"), *blueprints_on("kubernetes")}))
def test_every_family_can_be_qualified(family):
    marker = marker_of(family)
    assert callable(marker.write)
    assert callable(marker.read)
