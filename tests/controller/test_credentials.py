from psycopg.conninfo import conninfo_to_dict

from chandlery.contract.kinds.service_status import Address, ServiceEndpoint
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.planes.interface import Engine, EngineId
from tests.helpers import catalog


def test_the_engines_client_reads_back_an_awkward_password():
    password, status = "p@ss:w/o#r%d,= ?", catalog.running_service().status
    secrets = {"owner-password": password, "ca.crt": ""}
    engine = Engine(
        EngineId("acme-shop", "db", "1"),
        status.effective_configuration,
        status.pins.plan,
        secrets,
        True,
    )
    endpoint = ServiceEndpoint.model_construct(addresses=[Address(host="localhost", port=5432)])
    delivered = credentials.connection_values(
        engine, credentials.tenant_logins(engine)[0], endpoint
    )
    assert conninfo_to_dict(delivered["uri"])["password"] == password
    assert password not in repr(engine)
