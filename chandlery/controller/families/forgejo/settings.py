"""The keys of app.ini that tenants may set. No pattern admits a character that INI interprets."""

from typing import NamedTuple

from chandlery.controller.families.shared.schemas import ValueFormat, choice_format, settings_schema


class ForgejoSetting(NamedTuple):
    section: str
    default: str
    value_format: ValueFormat
    description: str


_BOOLEAN_FORMAT = choice_format("true", "false")
_TITLE_FORMAT = (
    r"[A-Za-z0-9][A-Za-z0-9 ._-]{0,59}",
    "Use up to 60 letters, digits, spaces and . _ -",
)
_BRANCH_FORMAT = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", "Use up to 40 letters, digits, _ and -."

SETTINGS = {
    "APP_NAME": ForgejoSetting("", "Forgejo", _TITLE_FORMAT, "The site's title."),
    "DISABLE_REGISTRATION": ForgejoSetting(
        "service", "true", _BOOLEAN_FORMAT, "Whether only administrators create accounts."
    ),
    "REQUIRE_SIGNIN_VIEW": ForgejoSetting(
        "service", "true", _BOOLEAN_FORMAT, "Whether even public repositories need a login."
    ),
    "DEFAULT_BRANCH": ForgejoSetting(
        "repository", "main", _BRANCH_FORMAT, "The first branch of a new repository."
    ),
    "ENABLE_PUSH_CREATE_USER": ForgejoSetting(
        "repository", "false", _BOOLEAN_FORMAT, "Whether a push can create a user's repository."
    ),
}
SCHEMA = settings_schema(
    {
        key: (setting.value_format, f"{setting.description} Default {setting.default}.")
        for key, setting in SETTINGS.items()
    },
    restarting=SETTINGS,
)
