import re
from pathlib import Path

import pytest

from chandlery.contract.kinds.common import DeletionPolicy, Meter
from chandlery.core.ui.labels import DELETION_POLICY_LABELS, METER_LABELS
from chandlery.core.ui.templatetags.ui import hours, icon

ROOT = Path(__file__).parents[2]


def test_every_icon_that_a_page_or_a_badge_names_exists():
    sources = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("[a-z]*/**/badges.py")]
    pattern = re.compile(r'(?:\bicon |glyph=|Badge\([^,]+, )"([a-z0-9-]+)"')
    names = {name for path in sources for name in pattern.findall(path.read_text("utf-8"))}
    assert {"inbox", "snowflake"} <= names
    assert {name for name in names - {"box"} if icon(name) == icon("box")} == set()


def test_every_meter_and_deletion_policy_has_a_title():
    assert (set(METER_LABELS), set(DELETION_POLICY_LABELS)) == (set(Meter), set(DeletionPolicy))


@pytest.mark.parametrize(
    ("count", "text"), [(1, "1 hour"), (24, "1 day"), (36, "36 hours"), (168, "7 days")]
)
def test_whole_days_are_shown_as_days(count, text):
    assert hours(count) == text
