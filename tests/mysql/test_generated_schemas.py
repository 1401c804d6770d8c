import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.mysql.schemas import schemas

pytestmark = pytest.mark.slow

_DEEP = int(os.environ.get("CHANDLERY_FUZZ_EXAMPLES", "0"))


# Each example starts two servers, so there are few examples with many tables, and no shrinking.
@pytest.mark.long
@settings(
    max_examples=_DEEP or 2,
    derandomize=not _DEEP,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_every_query_answers_alike_in_a_copy_of_any_name(machine, source, data):
    schema = data.draw(schemas(machine.family, tables=8))
    source.empty()
    source.query(*schema.setup)
    backup = source.back_up()
    expected = [source.query(query) for query in schema.queries]
    for database in ("app", "other_name"):
        with machine.service(database, backup) as copy:
            for query, rows in zip(schema.queries, expected, strict=True):
                assert copy.query(query) == rows, query
