"""The broker settings that a tenant may change. A pattern admits only what Kafka accepts."""

from chandlery.controller.families.shared.schemas import choice_format, settings_schema

SCHEMA = settings_schema(
    {
        "num.partitions": (
            (r"([1-9][0-9]?|100)", "Write a number from 1 to 100."),
            "Partitions of a topic that does not specify them. Default: one for each broker.",
        ),
        "auto.create.topics.enable": (
            choice_format("true", "false"),
            "Whether the admin login creates a topic by using it. Default false.",
        ),
        "log.retention.hours": (
            (r"(-1|[1-9][0-9]{0,5})", "Write a number of hours, or -1."),
            "How long records are kept. Default 168. -1: for ever.",
        ),
        "log.retention.bytes": (
            (r"(-1|[1-9][0-9]{6,14})", "Write a million bytes or more, or -1."),
            "How much each partition keeps. Default -1: no limit.",
        ),
        "offsets.retention.minutes": (
            (r"[1-9][0-9]{0,6}", "Write a number of minutes."),
            "How long an empty group's offsets are kept. Default 10080.",
        ),
        "compression.type": (
            choice_format("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
            "Default producer: keeps the producer's compression.",
        ),
        "message.max.bytes": (
            (r"[1-9][0-9]{5,6}", "Write a number from 100000 to 9999999."),
            "The largest batch of records. Default 1048588.",
        ),
    },
    # Kafka reads these only at its start.
    restarting=(
        "num.partitions",
        "auto.create.topics.enable",
        "log.retention.hours",
        "offsets.retention.minutes",
    ),
)
