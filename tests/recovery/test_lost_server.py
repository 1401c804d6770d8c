"""Destroys an installation while clients write, and recovers it from MinIO in a new home."""

import pytest

from chandlery.adapters import pki
from tests.chaos.environment import open_environment
from tests.chaos.scenarios.disasters import MAX_LOSS_SECONDS, lose_server
from tests.chaos.tiers import TIERS
from tests.helpers.bare_cluster import bare_cluster_in
from tests.helpers.https import Visitor, write_given_files
from tests.helpers.stack import temporary_folder
from tests.helpers.two_hosts import SERVER_NAME, STACK_TOOLS, two_hosts
from tests.kubernetes.minio import MINIO
from tests.recovery import support

pytestmark = pytest.mark.slow


def test_postgresql_and_valkey_come_back():
    losses, _ = lose_server(["Dev", "valkey"], at_worst_moment=False)

    assert losses["Dev"] <= MAX_LOSS_SECONDS


@pytest.mark.long
def test_every_family_comes_back():
    losses, seconds = lose_server(support.list_available(*TIERS), at_worst_moment=True)

    print(f"Lost {losses}; recovered in {seconds:.0f} s.")
    assert max(losses.values()) <= MAX_LOSS_SECONDS


@pytest.mark.long
def test_a_public_host_comes_back_for_its_clients():
    def lose_and_recover(hosts):
        authority = pki.create_ca("Company CA")
        certificate, key = write_given_files(hosts.folder, authority, SERVER_NAME)
        options = ("--public-host", SERVER_NAME, "--tls-cert", certificate, "--tls-key", key)
        with (
            open_environment(*options) as old,
            support.open_store(old) as (store, _),
            support.open_successor() as new,
        ):
            subject, account = old.create_service("Dev"), old.stack.accounts["tenant"]
            backed_up, _ = support.back_up(old, subject)
            login = old.login(subject.binding)
            support.add_person(old, store, "someone@example.com")
            support.destroy(old)
            certificate.unlink()
            key.unlink()

            new.launch(*support.recover_arguments(store), **support.recover_environment(store))

            assert "The recovery is complete." in new.await_report()
            new.await_phase(subject.service, "Ready")
            assert login["host"] == SERVER_NAME
            hosts.client.call(support.require_rows, subject, login, backed_up)
            visitor = Visitor(f"https://{SERVER_NAME}:8443", authority.certificate)
            hosts.client.call(visitor.sign_in, account)
            new.await_output("keeps its last usable certificate")

    with two_hosts((*STACK_TOOLS, MINIO)) as hosts:
        hosts.server.call(lose_and_recover, hosts)


@pytest.mark.long
def test_a_server_on_an_existing_cluster_comes_back(new):
    with temporary_folder() as folder, bare_cluster_in(folder) as (cluster, _):
        kubeconfig = cluster.kubeconfig("admin")
        with open_environment("--kubeconfig", kubeconfig) as old:
            old.stack.popen["env"]["KUBECONFIG"] = str(kubeconfig)
            with support.open_store(old) as (store, _):
                subject = old.create_service("valkey")
                backed_up, _ = support.back_up(old, subject)
                login = old.login(subject.binding)
                support.add_person(old, store, "someone@example.com")
                support.destroy(old)

                arguments = support.recover_arguments(store)
                result = new.stack.run(*arguments, **support.recover_environment(store))
                assert "`chandlery up --kubeconfig FILE`" in result.stdout, result.stderr
                new.launch("up", "--kubeconfig", kubeconfig)

                new.await_output("The recovery is complete.", "The recovery has ended")
                assert "The recovery is complete." in new.stack.output
                support.require_rows(subject, login, backed_up)
                new.stack.stop()
