"""Setting up people and projects. Whoever runs these holds the installation itself."""

import secrets

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db import transaction

from accounts.models import Membership, Organization, Project, Role, SetupLink, StaffRole, User
from accounts.queries import providers
from adapters.kube.direct import DirectWriter
from adapters.kube.errors import AlreadyExists
from audit.models import Event
from audit.record import Origin, audited
from contract.errors import refusal
from contract.names import MAX_LABEL_LENGTH, digest, is_dns_label
from contract.reasons import Reason
from mirror.connection import cluster


def operator() -> Origin:
    return Origin("operator", Event.Door.COMMAND_LINE)


def _writer() -> DirectWriter:
    return DirectWriter(cluster())


def create_user(
    origin: Origin, email: str, password: str, name: str = "", staff_role: StaffRole | None = None
) -> User:
    email = email.strip().lower()
    with audited(origin, "user.create", name=email) as entry, transaction.atomic():
        if User.objects.filter(email=email).exists():
            raise refusal(Reason.INVALID_INPUT, f"{email} already has an account.")
        user = User(email=email, name=name, staff_role=staff_role or "")
        user.set_password(password)
        user.save()
        EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
        entry.wrote(_writer().ensure_identity(user.identity))
        if staff_role:
            entry.wrote(_writer().grant(user.identity, staff_role))
    return user


def create_project(origin: Origin, organization_slug: str, slug: str) -> Project:
    namespace = f"{organization_slug}-{slug}"
    with audited(origin, "project.create", name=namespace[:253]) as entry, transaction.atomic():
        if not (is_dns_label(organization_slug) and is_dns_label(slug) and is_dns_label(namespace)):
            raise refusal(
                Reason.INVALID_INPUT,
                f"“{namespace}” cannot name a namespace. Use lowercase letters, digits and hyphens,"
                f" at most {MAX_LABEL_LENGTH} in all.",
            )
        if Project.objects.filter(namespace=namespace).exists():
            raise refusal(
                Reason.NAME_TAKEN, f"Another project already has the namespace {namespace}."
            )
        key = settings.HOME.remember("installation", lambda: secrets.token_hex(16))
        organization, _ = Organization.objects.get_or_create(
            slug=organization_slug, defaults={"name": organization_slug.title()}
        )
        try:
            entry.wrote(
                _writer().create_project(
                    namespace, organization.slug, organization.service_limit, key
                )
            )
        except AlreadyExists as error:
            raise refusal(
                Reason.INVALID_INPUT,
                f"The namespace {namespace} already exists, so it cannot become a project.",
            ) from error
        return Project.objects.create(
            organization=organization, namespace=namespace, name=slug.title()
        )


def set_limits(
    origin: Origin, organization: Organization, services: int, millicores: int, memory_bytes: int
) -> None:
    with audited(origin, "organization.set-limits", name=organization.slug) as entry:
        entry.detail |= {
            "services": services,
            "millicores": millicores,
            "memoryBytes": memory_bytes,
        }
        for project in organization.projects.all():
            entry.wrote(_writer().set_service_limit(project.namespace, services))
        organization.service_limit = services
        organization.cpu_budget_millicores, organization.memory_budget_bytes = (
            millicores,
            memory_bytes,
        )
        organization.save()


def set_role(origin: Origin, user: User, project: Project, role: Role) -> None:
    namespace = project.namespace
    with audited(origin, "member.set-role", namespace, user.email) as entry:
        before = Membership.objects.filter(user=user, project=project).first()
        entry.detail |= {"before": before.role if before else None, "after": role}
        if before and before.role != role:
            entry.wrote(_writer().revoke(user.identity, before.role, namespace))
        entry.wrote(_writer().grant(user.identity, role, namespace))
        Membership.objects.update_or_create(user=user, project=project, defaults={"role": role})


def issue_kubeconfig(origin: Origin, user: User) -> str:
    membership = user.memberships.select_related("project").first()
    with audited(origin, "user.issue-kubeconfig", name=user.email):
        return _writer().issue_kubeconfig(
            user.identity, membership.project.namespace if membership else "default"
        )


def new_setup_token() -> str | None:
    """Replaces any earlier link. None once there is a provider."""
    SetupLink.objects.all().delete()
    if providers().exists():
        return None
    token = secrets.token_urlsafe(24)
    SetupLink.objects.create(token_hash=digest(token, 64))
    return token


def is_setup_token(token: str) -> bool:
    return (
        SetupLink.objects.filter(token_hash=digest(token, 64)).exists() and not providers().exists()
    )


@transaction.atomic
def create_first_provider(token: str, email: str, password: str, name: str) -> User:
    used, _ = SetupLink.objects.filter(token_hash=digest(token, 64)).delete()
    if not used:
        raise refusal(Reason.INVALID_INPUT, "This link has been used.")
    return create_user(Origin(email, Event.Door.CONSOLE), email, password, name, StaffRole.PROVIDER)
