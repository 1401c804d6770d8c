"""The keys of app.ini that tenants may set. No pattern admits a character that INI interprets."""

from typing import NamedTuple

from chandlery.controller.families.shared.schemas import Spelling, one_of, settings_schema


class Setting(NamedTuple):
    section: str
    default: str
    value_format: Spelling
    description: str


_SWITCH = one_of("true", "false")
_TITLE = r"[A-Za-z0-9][A-Za-z0-9 ._-]{0,59}", "Use up to 60 letters, digits, spaces and . _ -"
_BRANCH = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", "Use up to 40 letters, digits, _ and -."

SETTINGS = {
    "APP_NAME": Setting("", "Forgejo", _TITLE, "The title of its pages."),
    "DISABLE_REGISTRATION": Setting(
        "service", "true", _SWITCH, "Whether only administrators make accounts."
    ),
    "REQUIRE_SIGNIN_VIEW": Setting(
        "service", "true", _SWITCH, "Whether even public repositories need a login."
    ),
    "DEFAULT_BRANCH": Setting("repository", "main", _BRANCH, "Of new repositories."),
    "ENABLE_PUSH_CREATE_USER": Setting(
        "repository", "false", _SWITCH, "Whether a push can create a user's repository."
    ),
}
SCHEMA = settings_schema(
    {
        key: (each.value_format, f"{each.description} Default {each.default}.")
        for key, each in SETTINGS.items()
    },
    restarting=SETTINGS,
)
