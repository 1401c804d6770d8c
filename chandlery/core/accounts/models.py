"""Defines users, organizations, projects, roles, invitations and API tokens."""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.urls import reverse
from django.utils import timezone

from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH, subject_for_identity
from chandlery.core.db.fields import (
    PortableCharField,
    PortableEmailField,
    PortableJSONField,
    PortableSlugField,
)

INVITATION_LIFETIME = timedelta(days=7)
# A role path says where a role applies: "organization", "organization/project", or this for staff.
STAFF_ROLE_PATH = ""


def new_identity() -> str:
    return f"u-{secrets.token_hex(8)}"


def new_nonce() -> str:
    return secrets.token_hex(16)


class StaffRole(models.TextChoices):
    PROVIDER = "provider"
    SUPPORT = "support"


class Role(models.TextChoices):
    ADMIN = "admin"
    DEVELOPER = "developer"
    PROJECT_MANAGER = "project-manager", "Project manager"
    USER = "user"


class TokenScope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    CREDENTIALS = "credentials"
    APPROVE = "approve"


class User(AbstractBaseUser):
    email = PortableEmailField(unique=True)
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH, blank=True)
    # The name of this person's ServiceAccount. It never changes and is never reused.
    identity = PortableCharField(max_length=63, unique=True, default=new_identity, editable=False)
    staff_role = PortableCharField(max_length=16, choices=StaffRole, blank=True)
    is_active = models.BooleanField(default=True)
    # Marks the account that a project token acts as. Such an account is never active.
    is_token = models.BooleanField(default=False)
    # Incrementing this invalidates all the user's sessions.
    session_epoch = models.PositiveIntegerField(default=0)
    # Set while revoking their kubeconfigs is pending. They can get no role until it is done.
    kubeconfigs_to_revoke = models.BooleanField(default=False, db_default=False)
    # The roles that SSO groups granted and may take away, by role path.
    group_roles = PortableJSONField(default=dict)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def subject(self) -> str:
        return subject_for_identity(self.identity)

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.session_epoch}"

    def get_session_auth_fallback_hash(self) -> Iterator[str]:
        for fallback in super().get_session_auth_fallback_hash():
            yield f"{fallback}.{self.session_epoch}"


class Organization(models.Model):
    slug = PortableSlugField(max_length=63, unique=True)
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # Admins manage people and projects. Inside a project, only their role there counts.
    admins = models.ManyToManyField(User, related_name="administered_organizations")
    # 0 means unlimited. The limit is enforced; the budgets only warn.
    service_limit = models.PositiveBigIntegerField(default=0)
    cpu_budget_millicores = models.PositiveBigIntegerField(default=0)
    memory_budget_bytes = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("people:organization", args=[self.slug])


class Project(models.Model):
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="projects")
    namespace = PortableSlugField(max_length=63, unique=True)
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # A copy for pages. Admission and the controller read the namespace's annotation.
    own_brokers = models.BooleanField(default=False, db_default=False)

    class Meta:
        ordering = ("namespace",)

    def __str__(self) -> str:
        return f"{self.organization} / {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("services:list", args=[self.namespace])

    @property
    def role_path(self) -> str:
        slug = self.organization.slug
        return f"{slug}/{self.namespace.removeprefix(f'{slug}-')}"


class RetiredNamespace(models.Model):
    """A deleted project's namespace. It keeps audit and usage history, so it is never reused."""

    namespace = PortableSlugField(max_length=63, primary_key=True)
    organization = models.ForeignKey(
        Organization, models.PROTECT, related_name="retired_namespaces"
    )

    def __str__(self) -> str:
        return self.namespace


class Membership(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    role = PortableCharField(max_length=16, choices=Role)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["user", "project"], name="one_role_a_project"),
        )

    def __str__(self) -> str:
        return f"{self.user} is {self.role} of {self.project}"


class Invitation(models.Model):
    """An invitation to the staff or to an organization. With neither, it is an open sign-up."""

    email = PortableEmailField()
    staff_role = PortableCharField(max_length=16, choices=StaffRole, blank=True)
    organization = models.ForeignKey(
        Organization, models.CASCADE, null=True, related_name="invitations"
    )
    # None invites an organization admin.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = PortableCharField(max_length=16, choices=Role, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    # The link carries this signed, so a database dump is not enough to accept an invitation.
    nonce = PortableCharField(max_length=32, unique=True, default=new_nonce)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.email} as {self.role_description}"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def role_description(self) -> str:
        if self.project:
            return f"{self.get_role_display()} in {self.project.name}"
        return "Organization admin" if self.organization else self.get_staff_role_display()


class Token(models.Model):
    """A REST API token. Only its hash is stored, and revoking it deletes the row."""

    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # The start of the secret, so that its holder can recognize the token.
    prefix = PortableCharField(max_length=16)
    secret_hash = PortableCharField(max_length=64, unique=True)
    scopes = PortableJSONField()
    # The account that it acts as. A project token has one of its own.
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="tokens")
    role = PortableCharField(max_length=16, choices=Role, blank=True)
    # None if it was created from the command line.
    created_by = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="created_tokens", db_column="made_by_id"
    )
    created_at = models.DateTimeField(default=timezone.now, db_column="made_at")
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("name", "pk")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class QueuedEmail(models.Model):
    """An email for the worker to send. Its link is generated when sending, and never stored."""

    invitation = models.OneToOneField(
        Invitation, models.CASCADE, null=True, related_name="queued_email"
    )
    password_reset_user = models.OneToOneField(
        User, models.CASCADE, null=True, related_name="+", db_column="password_of_id"
    )
    attempts = models.PositiveSmallIntegerField(default=0)
    # None once it is sent, or given up.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    last_attempt_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    last_error = PortableCharField(max_length=200, blank=True, db_column="problem")

    class Meta:
        db_table = "accounts_letter"

    def __str__(self) -> str:
        return f"email for {self.invitation or self.password_reset_user}"


class SetupLink(models.Model):
    """The one-time link that creates the first provider. Only the token's hash is stored."""

    token_hash = PortableCharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "setup link"
