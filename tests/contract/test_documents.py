import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contract.documents import from_yaml, to_yaml
from contract.errors import Refused
from contract.rules.differences import merge_patch
from tests.support.catalog import merged

_PLAIN = st.booleans() | st.integers() | st.text(max_size=8)
_KEYS = st.sampled_from(["a", "on", "1", "null", "2026-01-01"])
DOCUMENTS = st.dictionaries(_KEYS, _PLAIN | st.dictionaries(_KEYS, _PLAIN | st.lists(_PLAIN)))


@given(DOCUMENTS)
def test_what_is_shown_as_yaml_reads_back_the_same(document):
    assert from_yaml(to_yaml([document])) == document


@given(DOCUMENTS, DOCUMENTS)
def test_a_merge_patch_turns_one_document_into_the_other(before, after):
    same_shape = {
        k: v for k, v in before.items() if isinstance(v, dict) or not isinstance(after.get(k), dict)
    }
    assert merged(same_shape, merge_patch(same_shape, after)) == after


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &x [1]\nb: *x", "Line 2: aliases"),
        ("a: " + "[" * 5000, "nests over 16"),
        ("a: " + "x" * 50_000, "at most 50000"),
        ("a: 1\n---\nb: 2", "exactly one"),
        ("- a", "exactly one"),
        ('a: !!int ""', "cannot be read"),
        ('a: "\\UFFFFFFFF"', "cannot be read"),
        ("a: .nan", "cannot be read"),
        ("a: !!binary aGk=", "cannot be read"),
        ("a: !!bool maybe", "cannot be read"),
        ('a: "\\ud800"', "cannot be read"),
        ("a: \x00", "cannot be read"),
        ("a: !!python/name:os.system", "Line 1"),
        ("a: !!map b", "Line 1"),
        ("[a]: b", "must be plain"),
    ],
    ids=lambda value: value[:16],
)
def test_yaml_that_json_cannot_hold_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        from_yaml(text)


def test_keys_and_dates_stay_text():
    assert from_yaml("on: 2026-01-01\n1: 2") == {"on": "2026-01-01", "1": 2}


def test_pasted_json_keeps_its_emoji():
    assert from_yaml(json.dumps({"🌳": ["\ufeffoak 🌳"]})) == {"🌳": ["\ufeffoak 🌳"]}
