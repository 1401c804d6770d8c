import secrets
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.urls import reverse

from contract.names import MAX_DISPLAY_NAME_LENGTH, subject_of


def new_identity() -> str:
    return f"u-{secrets.token_hex(8)}"


class StaffRole(models.TextChoices):
    PROVIDER = "provider"
    SUPPORT = "support"


class Role(models.TextChoices):
    ADMIN = "admin"
    DEVELOPER = "developer"
    PROJECT_MANAGER = "project-manager"
    USER = "user"


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=MAX_DISPLAY_NAME_LENGTH, blank=True)
    # The name of this person's ServiceAccount. It never changes and is never reused.
    identity = models.CharField(max_length=63, unique=True, default=new_identity, editable=False)
    staff_role = models.CharField(max_length=16, choices=StaffRole, blank=True)
    is_active = models.BooleanField(default=True)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def subject(self) -> str:
        return subject_of(self.identity)


class Organization(models.Model):
    slug = models.SlugField(max_length=63, unique=True)
    name = models.CharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # They manage its people and projects. What they may do in a project is their role there.
    admins = models.ManyToManyField(User, related_name="administered")
    # In each, 0 means none. The limit refuses; the budgets only warn.
    service_limit = models.PositiveBigIntegerField(default=0)
    cpu_budget_millicores = models.PositiveBigIntegerField(default=0)
    memory_budget_bytes = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name


class Project(models.Model):
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="projects")
    namespace = models.SlugField(max_length=63, unique=True)
    name = models.CharField(max_length=MAX_DISPLAY_NAME_LENGTH)

    class Meta:
        ordering = ("namespace",)

    def __str__(self) -> str:
        return f"{self.organization} / {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("services:list", args=[self.namespace])


class Membership(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["user", "project"], name="one_role_a_project"),
        )

    def __str__(self) -> str:
        return f"{self.user} is {self.role} of {self.project}"


class SetupLink(models.Model):
    """Lets whoever started the stack become its first provider. Only the token's hash is kept."""

    token_hash = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "setup link"
