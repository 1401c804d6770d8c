"""Rewrites a Secret's values for an endpoint other than its binding's."""

from services.commands.credentials import replace_address


def test_every_url_follows_the_endpoint_and_no_password_does():
    def values(host, port):
        return {
            "host": host,
            "port": str(port),
            "password": "@db:9440/",
            "uri": f"clickhouse://db:9440x@{host}:{port}/shop?secure=true",
            "jdbcUrl": f"jdbc:mysql://{host}:{port}/shop",
            "httpsUrl": f"https://{host}:8443",
        }

    assert replace_address(values("db", 9440), "db-ro", 6447) == values("db-ro", 6447)


def test_an_ipv6_address_keeps_its_brackets():
    values = {"host": "2001:db8::1", "port": "1", "uri": "rediss://app:x@[2001:db8::1]:1"}
    assert replace_address(values, "2001:db8::1", 2)["uri"] == "rediss://app:x@[2001:db8::1]:2"
