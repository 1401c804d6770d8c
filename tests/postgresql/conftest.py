"""PostgreSQL services under the local driver."""

import pytest

from tests.postgresql import engines


@pytest.fixture(scope="module")
def machine():
    with engines.machine() as running:
        yield running


@pytest.fixture
def new_service(machine):
    """Makes services that have not started yet, and removes them afterwards."""
    services = []

    def make(*arguments, **parameters):
        services.append(engines.Service(machine, *arguments, **parameters))
        return services[-1]

    yield make
    for service in services:
        service.remove()


@pytest.fixture(scope="module")
def service(machine):
    instance = engines.Service(machine)
    instance.converge()
    return instance
