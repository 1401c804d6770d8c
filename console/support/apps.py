"""The Django configuration of the support app."""

from django.apps import AppConfig


class SupportConfig(AppConfig):
    name = "console.support"
    # Existing databases name this app's tables and migrations by this label.
    label = "desk"
