import pytest

from tests.postgresql import engines


@pytest.fixture(scope="module")
def machine():
    with engines.machine() as made:
        yield made


@pytest.fixture
def new_service(machine):
    """Makes services that have not started yet, and removes them afterwards."""
    made = []

    def make(*arguments, **parameters):
        made.append(engines.Service(machine, *arguments, **parameters))
        return made[-1]

    yield make
    for service in made:
        service.remove()


@pytest.fixture(scope="module")
def service(machine):
    made = engines.Service(machine)
    made.settle()
    return made
