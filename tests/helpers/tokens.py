"""Creates API tokens and returns their secrets. The default scopes are all that the role allows."""

from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.tokens import (
    TokenOptions,
    create_personal_token,
    create_project_token,
)
from chandlery.core.accounts.models import Project, Role
from chandlery.core.accounts.policy import scopes_for_roles
from chandlery.core.accounts.queries import get_user_roles
from tests.helpers.manifests import unique

_DEMO_ROLES = {"tenant": "admin", "outsider": "admin", "viewer": "user", "provider2": "provider"}


def personal_token(user, *scopes):
    """Creates a personal token, which needs no cluster."""
    options = TokenOptions(unique("test"), scopes or scopes_for_roles(get_user_roles(user)))
    return create_personal_token(command_line_origin(), user, options)


def project_token(namespace, role, *scopes):
    """Creates a project token. Its ServiceAccount needs the `console` fixture."""
    options = TokenOptions(unique("test"), scopes or scopes_for_roles([role]))
    project = Project.objects.get(namespace=namespace)
    return create_project_token(command_line_origin(), project, Role(role), options)


def demo_token(stack, who, *scopes):
    """Creates a token for a demo account on the running stack."""
    flags = [
        f"--scope={scope}" for scope in scopes or scopes_for_roles([_DEMO_ROLES.get(who, who)])
    ]
    email = stack.accounts[who]["email"]
    result = stack.run("manage", "issue_token", email, f"--name={unique('test')}", *flags)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
