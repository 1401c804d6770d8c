"""API tokens. Each function returns the secret; without scopes, it has all that the role allows."""

from chandlery.core.accounts.commands.guard import operator
from chandlery.core.accounts.commands.tokens import Terms, make_personal_token, make_project_token
from chandlery.core.accounts.models import Project, Role
from chandlery.core.accounts.policy import scopes_open_to
from chandlery.core.accounts.queries import roles_of
from tests.helpers.manifests import unique

_DEMO_ROLES = {"tenant": "admin", "outsider": "admin", "viewer": "user", "provider2": "provider"}


def personal_token(user, *scopes):
    """Needs no cluster."""
    terms = Terms(unique("test"), scopes or scopes_open_to(roles_of(user)))
    return make_personal_token(operator(), user, terms)


def project_token(namespace, role, *scopes):
    """Needs the fixture `console`, for its ServiceAccount."""
    terms = Terms(unique("test"), scopes or scopes_open_to([role]))
    project = Project.objects.get(namespace=namespace)
    return make_project_token(operator(), project, Role(role), terms)


def demo_token(stack, who, *scopes):
    """For one of the demo's accounts, on the running stack."""
    chosen = [f"--scope={each}" for each in scopes or scopes_open_to([_DEMO_ROLES.get(who, who)])]
    email = stack.accounts[who]["email"]
    done = stack.run("manage", "issue_token", email, f"--name={unique('test')}", *chosen)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
