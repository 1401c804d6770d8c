"""Lets people in: demo accounts, or the link that makes the first provider. Needs Django."""

import json

from django.urls import reverse

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.core.accounts import demo
from chandlery.core.accounts.commands.setup import new_setup_token


def seed_demo_accounts(home: Home, url: str) -> list[str]:
    accounts = demo.seed()
    write_private(
        home.root / "demo.json", json.dumps({"url": url, "accounts": accounts}, indent=2) + "\n"
    )
    rows = [
        f"  {label:<10} {account['email']:<24} {account['password']}"
        f"  {demo.describe_account(label)}"
        for label, account in accounts.items()
    ]
    return [
        "Demo sign-ins:",
        *rows,
        "",
        f"Their kubeconfigs are listed in {home.root / 'demo.json'}",
    ]


def create_setup_link(url: str) -> list[str]:
    token = new_setup_token()
    if token is None:
        return []
    return [
        "Create the first provider with this one-time link:",
        f"  {url}{reverse('setup', args=[token])}",
    ]
