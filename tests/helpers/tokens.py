"""API tokens. Each function returns the secret; without scopes, it has all that the role allows."""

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
    """Needs no cluster."""
    terms = TokenOptions(unique("test"), scopes or scopes_for_roles(get_user_roles(user)))
    return create_personal_token(command_line_origin(), user, terms)


def project_token(namespace, role, *scopes):
    """Needs the fixture `console`, for its ServiceAccount."""
    terms = TokenOptions(unique("test"), scopes or scopes_for_roles([role]))
    project = Project.objects.get(namespace=namespace)
    return create_project_token(command_line_origin(), project, Role(role), terms)


def demo_token(stack, who, *scopes):
    """For one of the demo's accounts, on the running stack."""
    chosen = [f"--scope={each}" for each in scopes or scopes_for_roles([_DEMO_ROLES.get(who, who)])]
    email = stack.accounts[who]["email"]
    done = stack.run("manage", "issue_token", email, f"--name={unique('test')}", *chosen)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
