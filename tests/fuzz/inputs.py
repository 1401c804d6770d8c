"""Strategies that slightly mutate valid input. Random input would fail the very first check."""

import os
from copy import deepcopy

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

_EXAMPLES = int(os.environ.get("CHANDLERY_FUZZ_EXAMPLES", "0"))
_SPECIAL_STRINGS = [
    *"\0\t\n\r \"'`\\/.,:;=-+_*?!#%&|@$~^<>()[]{}019",
    *"²٣ßİſé\x85\xa0\u2028\ufeff“”😀",
    *("..", "{{", "}}", "://", "\r\n", "-1", "1e999", "null", "9" * 20, "9" * 5000, "[" * 2000),
]
_EDGE_VALUES = [
    None,
    True,
    0,
    -1,
    0.5,
    2**31,
    2**63,
    10**400,
    1e308,
    "",
    [],
    {},
    [[]],
    [None],
    {"": {}},
]


def fuzz(*positional, **strategies):
    """Runs a test on a few seeded examples, or on CHANDLERY_FUZZ_EXAMPLES random ones."""
    configured = settings(
        max_examples=_EXAMPLES or 20,
        derandomize=not _EXAMPLES,
        phases=set(Phase) - {Phase.explain},
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: configured(given(*positional, **strategies)(test))


def _spliced(sample, edits):
    for place, dropped, added in edits:
        at = place % (len(sample) + 1)
        sample = sample[:at] + added + sample[at + dropped :]
    return sample


def mutated_text(*samples, words=()):
    """Mutates one of the samples. `words` are tokens of the parser's language, to insert."""
    added = st.sampled_from([*_SPECIAL_STRINGS, ""]) | st.text(max_size=3)
    added = st.sampled_from(words) | added if words else added
    place = st.sampled_from(range(max(map(len, samples)) + 1))
    edits = st.lists(st.tuples(place, st.integers(0, 3), added), max_size=4)
    return st.builds(_spliced, st.sampled_from(samples), edits)


TEXT = mutated_text("", "plain")
JSON = st.sampled_from(_EDGE_VALUES) | st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def _places(value):
    """Yields every nested container with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@st.composite
def mutated_json(draw, sample, keys=()):
    """Draws a JSON document with a few values removed, replaced or mutated, or `keys` added."""
    document = deepcopy(sample)
    for _ in range(draw(st.integers(0, 3))):
        if not (places := list(_places(document))):
            break
        container, key = places[draw(st.sampled_from(range(len(places))))]
        match draw(st.sampled_from(["spoil", "replace", "remove", "add"])):
            case "remove":
                del container[key]
            case "spoil" if isinstance(container[key], str):
                container[key] = draw(mutated_text(container[key][:200]))
            case "add" if keys and isinstance(container, dict):
                container[draw(st.sampled_from(keys))] = deepcopy(draw(JSON))
            case _:
                container[key] = deepcopy(draw(JSON))
    return document


def try_parse(error, parse, *arguments, **options):
    """Returns the parsed value, or None after an `error` whose message can be shown and stored."""
    try:
        return parse(*arguments, **options)
    except error as refused:
        message = str(refused)
    assert message.encode().strip()
    return None
