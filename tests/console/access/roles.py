"""The roles of the access table, and the statuses that common kinds of route give them."""

# The tenant is admin of the project acme-shop and of its organization; the outsider, of globex's.
ROLES = ("tenant", "developer", "manager", "viewer", "outsider", "provider", "support")
PROJECT, SERVICE, REQUEST = ["acme-shop"], ["acme-shop", "orders"], ["acme-shop", "grow"]

EVERYONE = (200,) * 7
READERS = (200, 200, 200, 200, 404, 200, 200)
MANAGERS = (200, 200, 403, 403, 404, 403, 403)
STAFF = (403, 403, 403, 403, 403, 200, 200)
PROVIDERS = (403, 403, 403, 403, 403, 200, 403)
OPERATORS = (200, 200, 403, 403, 404, 200, 403)


def with_status(status, who):
    """Returns the statuses `who`, with `status` in place of each 200."""
    return tuple(status if code == 200 else code for code in who)
