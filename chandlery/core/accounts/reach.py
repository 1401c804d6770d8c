"""Which addresses a project, or without one the providers, may have us call."""

from django.conf import settings

from chandlery.adapters.addresses import AddressRefused, Network, check_literal
from chandlery.adapters.guarded_http import InvalidUrl, Target, target_of
from chandlery.core.accounts.commands.guard import refused
from chandlery.core.accounts.models import Project

URL = "url"


def networks_for(project: Project | None) -> tuple[Network, ...]:
    return (*settings.ALLOWED_NETWORKS, *(() if project else settings.PROVIDER_NETWORKS))


def check_url(project: Project | None, url: str) -> Target:
    try:
        target = target_of(url)
        check_literal(target.host, networks_for(project))
    except InvalidUrl as error:
        raise refused(error.reason, str(error), URL) from None
    except AddressRefused as error:
        remedy = (
            "ask your provider to allow it"
            if project
            else "add its network to CHANDLERY_PROVIDER_NETWORKS"
        )
        message = f"This is a private address. Use a public one, or {remedy}."
        raise refused(error.reason, message, URL) from None
    return target
