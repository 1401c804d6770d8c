"""Limits which addresses the console calls for a project or for the providers, against SSRF."""

from django.conf import settings

from chandlery.adapters.addresses import AddressRefusedError, IpNetwork, check_ip_literal
from chandlery.adapters.guarded_http import InvalidUrlError, RequestTarget, parse_target
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.accounts.models import Project

URL_FIELD = "url"


def allowed_networks(project: Project | None) -> tuple[IpNetwork, ...]:
    return (*settings.ALLOWED_NETWORKS, *(() if project else settings.PROVIDER_NETWORKS))


def validate_outbound_url(project: Project | None, url: str) -> RequestTarget:
    try:
        target = parse_target(url)
        check_ip_literal(target.host, allowed_networks(project))
    except InvalidUrlError as error:
        raise form_refusal(error.reason, str(error), URL_FIELD) from None
    except AddressRefusedError as error:
        remedy = (
            "ask your provider to allow it"
            if project
            else "add its network to CHANDLERY_PROVIDER_NETWORKS"
        )
        message = f"This is a private address. Use a public one, or {remedy}."
        raise form_refusal(error.reason, message, URL_FIELD) from None
    return target
