"""Sound input, a little spoilt: wholly random input would get no further than the first check."""

import os
from copy import deepcopy

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

_DEEP = int(os.environ.get("CHANDLERY_FUZZ_EXAMPLES", "0"))
_AWKWARD = [
    *"\0\t\n\r \"'`\\/.,:;=-+_*?!#%&|@$~^<>()[]{}019",
    *"²٣ßİſé\x85\xa0\u2028\ufeff“”😀",
    *("..", "{{", "}}", "://", "\r\n", "-1", "1e999", "null", "9" * 20, "9" * 5000, "[" * 2000),
]
_EDGES = [None, True, 0, -1, 0.5, 2**31, 2**63, 10**400, 1e308, "", [], {}, [[]], [None], {"": {}}]


def fuzz(*positional, **strategies):
    """Few and seeded, unless CHANDLERY_FUZZ_EXAMPLES asks for many fresh ones."""
    chosen = settings(
        max_examples=_DEEP or 20,
        derandomize=not _DEEP,
        phases=set(Phase) - {Phase.explain},
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: chosen(given(*positional, **strategies)(test))


def _spliced(sample, edits):
    for place, dropped, added in edits:
        at = place % (len(sample) + 1)
        sample = sample[:at] + added + sample[at + dropped :]
    return sample


def spoilt(*samples, words=()):
    """`words` are those of the parser's own language."""
    added = st.sampled_from([*_AWKWARD, ""]) | st.text(max_size=3)
    added = st.sampled_from(words) | added if words else added
    place = st.sampled_from(range(max(map(len, samples)) + 1))
    edits = st.lists(st.tuples(place, st.integers(0, 3), added), max_size=4)
    return st.builds(_spliced, st.sampled_from(samples), edits)


TEXT = spoilt("", "plain")
JSON = st.sampled_from(_EDGES) | st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def _places(value):
    """Each container in it, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@st.composite
def altered(draw, sample, keys=()):
    """A JSON document with a few values removed, replaced or spoilt, or `keys` added."""
    document = deepcopy(sample)
    for _ in range(draw(st.integers(0, 3))):
        if not (places := list(_places(document))):
            break
        holder, key = places[draw(st.sampled_from(range(len(places))))]
        match draw(st.sampled_from(["spoil", "replace", "remove", "add"])):
            case "remove":
                del holder[key]
            case "spoil" if isinstance(holder[key], str):
                holder[key] = draw(spoilt(holder[key][:200]))
            case "add" if keys and isinstance(holder, dict):
                holder[draw(st.sampled_from(keys))] = deepcopy(draw(JSON))
            case _:
                holder[key] = deepcopy(draw(JSON))
    return document


def value_of(error, parse, *arguments, **options):
    """None if it is refused, which must be in words that can be shown and stored."""
    try:
        return parse(*arguments, **options)
    except error as refused:
        said = str(refused)
    assert said.encode().strip()
    return None
