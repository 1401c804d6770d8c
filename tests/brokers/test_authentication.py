"""The controller authenticates to a broker that requires a bearer token and has a private CA."""

from chandlery.adapters import pki
from tests.brokers.registration import RegisteredBroker, create_binding, message
from tests.helpers import manifests
from tests.helpers.broker import PROVIDER_HOST, Broker, manifests_of, offering


def test_a_broker_is_used_once_its_authority_and_its_token_are_given(
    provider, admin, tenant, tmp_path
):
    authority = pki.create_ca("Brokers")
    keys = pki.issue_certificate(authority, "broker", hosts=[PROVIDER_HOST])
    (pem := tmp_path / "broker.pem").write_text(keys.certificate + keys.key)
    with Broker(token="t0ken", ssl_context=(pem, pem)) as broker:
        broker.offerings = [offering(manifests.unique("queue"))]
        secret, manifest = manifests_of(broker, manifests.unique("relay"))
        secret["stringData"] = {"token": "wrong"}
        manifest["spec"]["authInfo"] = {"bearer": manifest["spec"]["authInfo"]["basic"]}
        provider.create(secret)
        untrusted = provider.until_reason(provider.create(manifest), "Ready", "BrokerUnavailable")
        assert ("certificate was not accepted" in message(untrusted), broker.received) == (True, [])

        relay = RegisteredBroker(broker, manifest, provider)
        relay.relist("CredentialsNotGiven", caBundle=authority.certificate)
        assert broker.received == []
        admin.patch(secret, {"stringData": {"token": "wrong again"}})
        assert "credentials" in message(relay.relist("BrokerUnavailable"))
        admin.patch(secret, {"stringData": {"token": "t0ken\n"}})
        relay.relist()

        service = tenant.until_phase(tenant.create(relay.service()), "Ready")
        _, delivered = create_binding(tenant, service)
        [credentials] = relay.instance(service).bindings.values()
        assert delivered["password"] == credentials["password"]
        relay.withdraw(admin)
