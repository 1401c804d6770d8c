import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract import quantities as q


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("1.5Gi", 1_610_612_736),
        ("1G", 10**9),
        ("1Gi", 2**30),
        ("1e3", 1000),
        ("2E", 2 * 10**18),
        (" 5Mi ", 5 * 2**20),
        (7, 7),
    ],
)
def test_byte_quantities_are_parsed(text, size):
    assert q.parse_bytes(text) == size


def test_the_apis_own_spelling_is_shown_as_people_wrote_it():
    assert q.format_bytes(q.parse_bytes("644245094400m")) == "0.6 GiB"


@pytest.mark.parametrize(
    "text",
    ["", "Gi", "10GB", "10gi", "-1Gi", "1,5Gi", "1 Gi", "NaN", "1e999", "9" * 999, "\u0661Gi"],
)
def test_what_does_not_parse_is_an_error_never_zero(text):
    with pytest.raises(q.QuantityError, match="not a quantity"):
        q.parse_bytes(text)


def test_cpu_is_whole_millicores():
    assert [q.parse_millicores(text) for text in ("500m", "0.5", 2)] == [500, 500, 2000]
    with pytest.raises(q.QuantityError, match="whole number"):
        q.parse_millicores("0.0005")


@given(st.integers(0, 2**70))
def test_what_we_write_reads_back_exactly(number):
    assert q.parse_bytes(q.bytes_quantity(number)) == number
    assert q.parse_millicores(q.cpu_quantity(number)) == number
