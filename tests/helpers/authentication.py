"""Does the steps of signing in that happen outside the console: reading mail and TOTP codes."""

import base64
import email
import email.policy
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from playwright.sync_api import expect

from tests.helpers.waiting import eventually

PASSWORD = "harbour office ledger"


def extract_link(body):
    return re.search(r"http\S+", body)[0]


def wait_for_mailed_link(stack, address):
    def bodies():
        parsed = (email.message_from_string(x, policy=email.policy.default) for x in stack.mail())
        return [message.get_content() for message in parsed if message["To"] == address]

    return extract_link(eventually(bodies)[0])


def totp_code(key, steps_ahead=0):
    app = TOTP(base64.b32decode(key), 6, SHA1(), 30)  # noqa: S303
    return app.generate(time.time() + 30 * steps_ahead).decode()


def set_up_second_factor(page):
    page.get_by_label("Code", exact=True).fill(totp_code(page.locator("#totp-key").inner_text()))
    page.get_by_role("button", name="Turn on").click()
    expect(page.locator(".recovery-codes li")).to_have_count(10)
