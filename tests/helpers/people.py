"""Signed-in users of the in-process console, and an organization for a single test."""

from django.test import Client
from django.urls import reverse

from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.members import set_roles
from chandlery.core.accounts.commands.projects import get_or_create_project
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import Role
from tests.helpers.authentication import PASSWORD
from tests.helpers.kubectl import Kubectl
from tests.helpers.manifests import unique


class Person:
    def __init__(self, user, folder):
        self.user, self.folder, self.client = user, folder, Client()
        self.client.force_login(user)

    def get(self, route, *arguments, **query):
        return self.client.get(reverse(route, args=arguments), query)

    def post(self, route, *arguments, **data):
        return self.client.post(reverse(route, args=arguments), data)

    def kubectl(self):
        """Downloads a new kubeconfig for this user, and returns a kubectl that uses it."""
        path = self.folder / unique("kubeconfig")
        path.write_bytes(self.post("people:kubeconfig").content)
        return Kubectl(path, self.folder / "cache")


class Tenancy:
    """An organization, project and users for one test, since all tests share the demo's."""

    def __init__(self, folder):
        self.folder, self.slug = folder, unique("org")
        self.project = get_or_create_project(command_line_origin(), f"{self.slug}/api")
        self.organization, self.namespace = self.project.organization, self.project.namespace
        self.admin = self.person("admin", Role.ADMIN, admin=True)

    def person(self, label, role=None, *, admin=None, staff=None):
        user = create_user(
            command_line_origin(), f"{label}@tenancy.example", PASSWORD, staff_role=staff
        )
        roles = {self.project: role} if role else {}
        set_roles(command_line_origin(), self.organization, user, roles, admin=admin)
        return Person(user, self.folder)

    def lists_services(self, kubectl):
        result = kubectl.attempt("get", "--raw", self.services_path)
        assert result.returncode == 0 or "Forbidden" in result.stderr, result.stderr
        return result.returncode == 0

    @property
    def services_path(self):
        return f"/apis/services.kube-dc.com/v1alpha1/namespaces/{self.namespace}/managedservices"
