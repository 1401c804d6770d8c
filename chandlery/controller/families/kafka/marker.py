"""Writes a record and reads it back, with nothing but a binding's Secret."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json

_TOPIC = "qualification"
_TIMEOUT_SECONDS = 30


@contextmanager
def _client_options(login: Mapping[str, str]) -> Iterator[Json]:
    try:
        yield {
            "bootstrap_servers": login["bootstrapServers"],
            "bootstrap_timeout_ms": _TIMEOUT_SECONDS * 1000,
            "security_protocol": login["securityProtocol"],
            "ssl_context": ssl.create_default_context(cadata=login["ca.crt"]),
            "sasl_mechanism": login["saslMechanism"],
            "sasl_plain_username": login["username"],
            "sasl_plain_password": login["password"],
        }
    except (KafkaError, OSError) as error:
        raise ChandleryError(f"Kafka at {login['bootstrapServers']}: {error}") from error


def write(login: Mapping[str, str], word: str) -> None:
    with _client_options(login) as options:
        with KafkaAdminClient(**options) as admin:
            admin.create_topics({_TOPIC: {"num_partitions": 1}}, wait_for_metadata=True)
        with KafkaProducer(acks="all", **options) as producer:
            producer.send(_TOPIC, word.encode()).get(_TIMEOUT_SECONDS)


def read(login: Mapping[str, str]) -> list[str]:
    partition, words = TopicPartition(_TOPIC, 0), []
    with (
        _client_options(login) as options,
        KafkaConsumer(consumer_timeout_ms=_TIMEOUT_SECONDS * 1000, **options) as consumer,
    ):
        consumer.assign([partition])
        consumer.seek_to_beginning(partition)
        end = consumer.end_offsets([partition])[partition]
        for record in consumer if end else ():
            words.append(record.value.decode())
            if record.offset + 1 >= end:
                break
    return words
