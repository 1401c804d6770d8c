import pytest
from django.core.management import CommandError, call_command

from chandlery.core.accounts.models import Project, User
from chandlery.core.audit.models import AuditEvent
from tests.helpers.manifests import unique


def test_a_role_takes_effect_at_the_api_server_and_replaces_the_last(console, admin, capsys):
    organization = unique("org")

    def may(verb):
        subject = User.objects.get(email="newcomer@demo.example").subject
        return (
            admin.attempt(
                "auth", "can-i", verb, "msvc", "-n", f"{organization}-api", "--as", subject
            ).returncode
            == 0
        )

    call_command(
        "add_user",
        " Newcomer@Demo.example",
        "--project",
        f"{organization}/api",
        "--role",
        "developer",
    )
    password = capsys.readouterr().out.split("password ")[1].split()[0]
    assert User.objects.get(email="newcomer@demo.example").check_password(password)
    assert may("create")
    assert AuditEvent.objects.get(action="organization.create").organization == organization
    call_command(
        "add_user", "newcomer@demo.example", "--project", f"{organization}/api", "--role", "user"
    )
    assert (may("create"), may("list")) == (False, True)


@pytest.mark.parametrize(
    ("project", "cause"),
    [
        ("acme/analytics", "already exists"),
        ("kube/tools", "reserved"),
        (f"{'x' * 31}/api", "cannot be an ID"),
        ("Acme/X", "cannot name"),
        ("acme", "ORGANIZATION/PROJECT"),
    ],
)
def test_a_project_needs_a_valid_and_unused_namespace(console, project, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("add_user", "newcomer@demo.example", "--project", project)
    assert Project.objects.count() == 2


def test_a_project_whose_creation_was_interrupted_can_be_made_again(console):
    arguments = (
        "add_user",
        "tenant@demo.example",
        "--role",
        "user",
        "--project",
        f"{unique('org')}/api",
    )
    call_command(*arguments)
    Project.objects.filter(name="Api").delete()
    call_command(*arguments)
    assert Project.objects.filter(name="Api").exists()


def test_staff_get_no_project_role_even_from_the_operator(pages):
    with pytest.raises(CommandError, match="hold no role in an organization"):
        call_command("add_user", "provider@demo.example", "--project", "acme/shop")


def test_the_operator_gives_an_organization_another_admin(pages):
    call_command("add_user", "viewer@demo.example", "--organization", "acme")
    assert pages.client("viewer").get("/o/acme/people/").status_code == 200
