"""Connects to an engine from one of two hosts."""


def answers(host, client, login):
    try:
        return bool(host.call(client.execute, login, client.ping))
    except client.errors:
        return False
