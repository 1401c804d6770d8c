"""Creates, renames and deletes projects, together with their namespaces."""

import secrets
from collections.abc import Collection

from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.names import MAX_LABEL_LENGTH, digest, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands import revocation
from chandlery.core.accounts.commands.guard import (
    AccountReason,
    ActorOrOrigin,
    check_typed_name,
    form_refusal,
    get_direct_writer,
    lock_and_authorize,
    record_removal,
)
from chandlery.core.accounts.commands.organizations import (
    OrganizationLimits,
    check_new_slug,
    create_organization,
)
from chandlery.core.accounts.commands.roles import apply_project_role
from chandlery.core.accounts.commands.tokens import delete_tokens
from chandlery.core.accounts.models import Organization, Project, RetiredNamespace, Role, User
from chandlery.core.accounts.policy import Action
from chandlery.core.accounts.queries import find_project_by_path
from chandlery.core.audit.record import AuditOrigin, audit_action
from chandlery.core.db.locks import named_lock


def create_project(by: ActorOrOrigin, organization: Organization, slug: str, name: str) -> Project:
    """Creates a project and its namespace. An unsaved organization is created with it."""
    namespace = f"{organization.slug}-{slug}"
    with lock_and_authorize(by, Action.ARRANGE, organization) as origin:
        # Not audited under the namespace: if refused, that may belong to another organization.
        with audit_action(
            origin, "project.create", name=namespace[:253], organization=organization.slug[:63]
        ) as entry:
            entry.record_change({}, {"name": name})
            _check_namespace_available(organization, slug, namespace)
            if organization.pk:
                organization.refresh_from_db()
            else:
                check_new_slug(organization.slug)
            key, limit = _installation_key(), organization.service_limit
            try:
                entry.record_write(
                    get_direct_writer().create_project(namespace, organization.slug, limit, key)
                )
            except AlreadyExistsError as error:
                message = (
                    f"The namespace {namespace} already exists, so it cannot become a project."
                )
                raise form_refusal(Reason.NAME_TAKEN, message, "slug") from error
            if not organization.pk:
                limits = OrganizationLimits.from_organization(organization)
                organization = create_organization(by, organization.slug, organization.name, limits)
            project = Project.objects.create(
                organization=organization, namespace=namespace, name=name
            )
        if isinstance(by, Actor) and not by.user.staff_role:
            apply_project_role(origin, by.user, project, Role.ADMIN)
    return project


def get_or_create_project(origin: AuditOrigin, path: str) -> Project:
    """Returns the project at `organization/project`, creating either part if it is missing."""
    slug, _, name = path.partition("/")
    with named_lock():
        existing = Organization.objects.filter(slug=slug).first()
        organization = existing or Organization(slug=slug, name=slug.title())
        return find_project_by_path(path) or create_project(
            origin, organization, name, name.title()
        )


def rename_project(actor: Actor, project: Project, name: str) -> None:
    with (
        lock_and_authorize(actor, Action.ARRANGE, project.organization) as origin,
        audit_action(origin, "project.rename", project.namespace, project.namespace) as entry,
    ):
        stored = Project.objects.filter(pk=project.pk)
        entry.record_change({"name": (stored.first() or project).name}, {"name": name})
        stored.update(name=name)


def services_fingerprint(service_uids: Collection[str]) -> str:
    """Returns a digest of the services that a confirmation page listed, to detect a change."""
    return digest(" ".join(sorted(service_uids)), 16)


def delete_project(actor: Actor, project: Project, typed: str, fingerprint: str) -> None:
    namespace = project.namespace
    with (
        lock_and_authorize(actor, Action.GOVERN, project.organization) as origin,
        audit_action(origin, "project.delete", namespace, namespace) as entry,
    ):
        if RetiredNamespace.objects.filter(namespace=namespace).exists():
            raise form_refusal(AccountReason.CHANGED, f"{project.name} has been deleted already.")
        check_typed_name(namespace, typed)
        # From the API server: the mirror may not have seen a protection that was just set.
        services = actor.reader.list_resources(ManagedService, namespace)
        roles = dict(project.memberships.values_list("user__email", "role"))
        names = [service.name for service in services]
        entry.record_change({"name": project.name, "services": names, "roles": roles}, {})
        _check_deletable(services, fingerprint)
        record_removal(entry, get_direct_writer().delete_project(namespace))
        delete_tokens(origin, project.tokens.all(), "The token's project was deleted.")
        members = list(User.objects.filter(memberships__project=project))
        with transaction.atomic():
            # Waits for whoever is adding a notification to it, so that it is deleted too.
            Project.objects.select_for_update().get(pk=project.pk)
            RetiredNamespace.objects.create(namespace=namespace, organization=project.organization)
            project.delete()
            for member in members:
                revocation.revoke_access_if_no_role(origin, member)
        revocation.try_revoke_kubeconfigs(origin, members)


def _check_deletable(services: list[ManagedService], fingerprint: str) -> None:
    if protected := [service.name for service in services if service.spec.deletion_protection]:
        raise form_refusal(
            Reason.DELETION_PROTECTED,
            f"Protected from deletion: {', '.join(protected)}."
            " Turn that off in the service's settings first.",
        )
    if frozen := [service.name for service in services if service.frozen]:
        message = f"Frozen: {', '.join(frozen)}. A provider must clear that first."
        raise form_refusal(Reason.SERVICE_FROZEN, message)
    if services_fingerprint([service.uid for service in services]) != fingerprint:
        message = "The project's services changed after you opened this page. Check the list again."
        raise form_refusal(AccountReason.CHANGED, message)


def _check_namespace_available(organization: Organization, slug: str, namespace: str) -> None:
    if not all(map(is_dns_label, (organization.slug, slug, namespace))):
        raise form_refusal(
            Reason.INVALID_INPUT,
            f"“{namespace}” cannot name a namespace. Use lowercase letters, digits and hyphens,"
            f" at most {MAX_LABEL_LENGTH} in all.",
            "slug",
        )
    if Project.objects.filter(namespace=namespace).exists():
        raise form_refusal(Reason.NAME_TAKEN, f"There is already a project {namespace}.", "slug")
    if RetiredNamespace.objects.filter(namespace=namespace).exists():
        raise form_refusal(
            Reason.NAME_TAKEN,
            f"{namespace} was a project that has been deleted, and its history keeps that ID."
            " Choose another.",
            "slug",
        )


def _installation_key() -> str:
    """Returns the key that marks a namespace as created by this console.

    With it, a retry can take over the namespace of an interrupted attempt.
    """
    if settings.DEPLOYED:
        return salted_hmac("installation", "", algorithm="sha256").hexdigest()[:32]
    return str(settings.HOME.get_or_create("installation", lambda: secrets.token_hex(16)))
