"""Writes a row and reads it back, with nothing but a binding's Secret."""

from collections.abc import Mapping

from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote


def _connect(login: Mapping[str, str]) -> tuple[ClickHouseClient, str]:
    client = ClickHouseClient(
        int(login["httpsPort"]),
        login["ca.crt"],
        login["username"],
        login["password"],
        login["host"],
    )
    return client, f"{quote(login['database'])}.qualification"


def write(login: Mapping[str, str], word: str) -> None:
    client, table = _connect(login)
    name = quote(login["database"], "'")
    [(kind,)] = client.fetch_rows(f"SELECT engine FROM system.databases WHERE name = {name}")
    engine = "ReplicatedMergeTree" if kind == "Replicated" else "MergeTree"
    client.execute(f"CREATE TABLE {table} (word String) ENGINE = {engine} ORDER BY word")
    client.execute("INSERT INTO {} VALUES ({})".format(table, quote(word, "'")))


def read(login: Mapping[str, str]) -> list[str]:
    client, table = _connect(login)
    return [word for (word,) in client.fetch_rows(f"SELECT word FROM {table}")]
