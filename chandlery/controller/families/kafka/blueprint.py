"""Describes Kafka to the catalog: its parameters, metrics and client snippets."""

from chandlery.contract.kinds.blueprint import (
    Blueprint,
    EndpointBlueprint,
    MetricBlueprint,
    MutationClass,
    Snippet,
)
from chandlery.contract.kinds.common import Meter
from chandlery.controller.families.kafka import settings
from chandlery.controller.families.kafka.operations import (
    OPERATIONS,
    REBALANCE_ENABLED_PATH,
    REBALANCE_ON_SCALE_PATH,
)
from chandlery.controller.families.shared import metrics
from chandlery.controller.families.shared.schemas import object_schema

ADMIN, CLIENT = "admin", "client"
BOOTSTRAP = "bootstrap"
MONITORING_LEVEL_PATH = "monitoring.level"
MONITORING_LEVELS = ("DEFAULT", "PER_BROKER", "PER_TOPIC_PER_BROKER", "PER_TOPIC_PER_PARTITION")
_SETTINGS_PATH = "kafka.parameters"
_RESTART_NOTE = "A change restarts the members, one at a time."

_KCAT_SNIPPET = """\
kcat -L -b $host:$port -F /dev/stdin <<END
security.protocol=SASL_SSL
ssl.ca.location=$ca_file
sasl.mechanism=SCRAM-SHA-512
sasl.username=$username
sasl.password=$KAFKA_PASSWORD
END
"""
_PYTHON_SNIPPET = """\
import os

from kafka import KafkaConsumer

consumer = KafkaConsumer(
    bootstrap_servers="$host:$port",
    security_protocol="SASL_SSL",
    ssl_cafile="$ca_file",
    sasl_mechanism="SCRAM-SHA-512",
    sasl_plain_username="$username",
    sasl_plain_password=os.environ["KAFKA_PASSWORD"],
)
print(consumer.topics())
"""
_JAVA_SNIPPET = """\
bootstrap.servers=$host:$port
security.protocol=SASL_SSL
ssl.truststore.type=PEM
ssl.truststore.location=$ca_file
sasl.mechanism=SCRAM-SHA-512
config.providers=env
config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\
  username="$username" password="$${env:KAFKA_PASSWORD}";
"""

BLUEPRINT = Blueprint(
    family="kafka",
    title="Kafka",
    summary="Events, in partitioned and replicated topics.",
    category="Streaming",
    maturity="Beta",
    position=6,
    adapter_version="1",
    rolling_lines=True,
    meters=[
        Meter.BROKER_HOURS,
        Meter.CONTROLLER_HOURS,
        Meter.INSTANCE_HOURS,
        Meter.CPU_HOURS,
        Meter.MEMORY_GIB_HOURS,
        Meter.STORAGE_GIB_HOURS,
    ],
    icon="radio-tower",
    name_prefix="events",
    parameters=object_schema(
        kafka=object_schema(parameters=settings.SCHEMA),
        rebalance=object_schema(
            enabled={
                "type": "boolean",
                "default": False,
                "title": "Run Cruise Control",
                "description": f"Moves partitions between two or more brokers. {_RESTART_NOTE}",
            },
            autoOnScale={
                "type": "boolean",
                "default": False,
                "title": "Rebalance when scaling",
                "description": "Moves partitions onto new brokers, and off those being removed.",
            },
        )
        | {"title": "Rebalancing"},
        monitoring=object_schema(
            level={
                "type": "string",
                "enum": list(MONITORING_LEVELS),
                "default": MONITORING_LEVELS[0],
                "title": "Detail",
                "description": f"How much your provider's Prometheus collects. {_RESTART_NOTE}",
            }
        )
        | {"title": "Monitoring"},
    ),
    mutation_classes=dict.fromkeys(
        (_SETTINGS_PATH, REBALANCE_ENABLED_PATH, REBALANCE_ON_SCALE_PATH, MONITORING_LEVEL_PATH),
        MutationClass.ONLINE_DESIRED,
    ),
    settings_path=_SETTINGS_PATH,
    roles=[ADMIN, CLIENT],
    role_descriptions={
        ADMIN: "Manages topics and groups, writes and reads",
        CLIENT: "Writes and reads every topic",
    },
    # It becomes part of an object's name.
    usernames={
        "type": "string",
        "title": "Username",
        "description": "",
        "pattern": r"^[a-z]([a-z0-9-]{0,28}[a-z0-9])?$(?!\n)",
        "not": {"enum": [ADMIN, CLIENT]},
        "x-messages": {
            "pattern": "Use up to 30 lowercase letters, digits and inner hyphens, a letter first.",
            "not": f"Choose another name: {ADMIN} and {CLIENT} are reserved.",
        },
    },
    metrics=[
        metrics.connections("Close idle clients, or add brokers."),
        MetricBlueprint(key="records", title="Records written", unit="per-second"),
        MetricBlueprint(key="lagging", title="Under-replicated partitions", unit="count"),
        metrics.storage("Expand storage, or lower the topics' retention."),
        *metrics.PROCESS_METRICS,
    ],
    endpoints=[
        EndpointBlueprint(
            name=BOOTSTRAP, description="Any broker. Clients discover the others from it."
        )
    ],
    operations=OPERATIONS,
    snippets=[
        Snippet(title="kcat", template=_KCAT_SNIPPET),
        Snippet(title="Python", template=_PYTHON_SNIPPET),
        Snippet(title="Java properties", template=_JAVA_SNIPPET),
    ],
)
