from collections import defaultdict

from chandlery.core.accounts.models import Project, Role, User


def get_project_contacts(project: Project) -> dict[User, list[str]]:
    """Each with their roles. Those who can do most come first."""
    found: dict[User, list[str]] = defaultdict(list)
    members = project.memberships.filter(user__is_active=True).select_related("user")
    for each in sorted(members, key=lambda each: (Role.values.index(each.role), each.user.email)):
        found[each.user].append(each.get_role_display())
    for user in project.organization.admins.filter(is_active=True).order_by("email"):
        found[user].append("Organization admin")
    return dict(found)
