"""Makes certificates that are near their expiry, or past it."""

from datetime import timedelta

from tests.helpers.https import with_dates


def age(secrets, name, left):
    """Returns one of an engine's certificates as it would be with `left` of its ten years to go."""
    return with_dates(secrets[name], secrets["ca.key"], left - timedelta(days=3650), left)
