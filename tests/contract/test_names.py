import yaml
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.documents import to_yaml
from chandlery.contract.names import derived_name, is_dns_label


@given(st.from_regex(r"[a-z0-9][-a-z0-9]{0,99}", fullmatch=True), st.text())
def test_every_derived_name_is_valid(stem, unique):
    assert is_dns_label(derived_name(stem, unique))


def test_long_stems_that_differ_only_at_the_end_stay_apart():
    assert derived_name("a" * 70 + "x", "u") != derived_name("a" * 70 + "y", "u")


def test_a_final_line_break_is_not_part_of_a_label():
    assert not is_dns_label("orders\n")


@given(st.text())
def test_text_stays_text_in_yaml(text):
    values = {"any": text, "word": "no", "version": "17.10"}
    assert yaml.safe_load(to_yaml([values])) == values
