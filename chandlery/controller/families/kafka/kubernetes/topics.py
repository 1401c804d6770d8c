"""The topics that operations have made. Strimzi deletes one when its object is deleted."""

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import digest
from chandlery.contract.quantities import show_count
from chandlery.contract.reasons import Reason
from chandlery.controller.families.kafka.kubernetes import strimzi
from chandlery.controller.families.kafka.kubernetes.strimzi import TOPIC
from chandlery.controller.families.kafka.operations import Kind
from chandlery.controller.planes.interface import DriverError, Progress, Request
from chandlery.controller.planes.kubernetes.live import Live
from chandlery.controller.planes.kubernetes.site import Site

KINDS = (Kind.CREATE_TOPIC, Kind.UPDATE_TOPIC, Kind.DELETE_TOPIC)
TOPICS = "topics"
"""Among the wishes: each one's parameters by its name, or None for one that is let go of."""
MOST_TOPICS = 200
_LET_GO = {"strimzi.io/managed": "false"}
_AMOUNTS = {
    "retentionHours": ("retention.ms", 3_600_000),
    "retentionMiB": ("retention.bytes", 2**20),
}


def manifests(site: Site) -> list[Json]:
    return [
        strimzi.of_the_cluster(
            site,
            TOPIC,
            _name(site, topic),
            {"topicName": topic} | _spec(asked or {}),
            _LET_GO if asked is None else None,
        )
        for topic, asked in site.desired_state.get(TOPICS, {}).items()
    ]


def wished(site: Site, live: Live, request: Request) -> Json:
    asked = dict(request.parameters)
    topic = asked.pop("topic")
    topics = {
        name: each
        for name, each in site.desired_state.get(TOPICS, {}).items()
        if each is not None or not _is_let_go(live.get(TOPIC, _name(site, name)))
    }
    known = topics.get(topic)
    if why := _objection(site, live, request, topics):
        raise refusal(Reason.PREFLIGHT_FAILED, why)
    if request.kind == Kind.DELETE_TOPIC:
        return {name: each for name, each in topics.items() if name != topic}
    return topics | {topic: (known or {}) | asked}


def progress(site: Site, live: Live, request: Request) -> Progress:
    topic = request.parameters["topic"]
    found = live.get(TOPIC, _name(site, topic))
    if request.kind == Kind.DELETE_TOPIC:
        # Strimzi's finalizer holds the object until the topic is gone.
        waiting = strimzi.complaint(found) or f"Deleting {topic}."
        return Progress(not found, waiting if found else f"{topic} is deleted.")
    if complaint := strimzi.complaint(found):
        raise DriverError(complaint)
    ready = strimzi.is_ready(found)
    return Progress(
        ready, f"{topic} is as asked." if ready else f"Waiting for Strimzi to set {topic}."
    )


def taken_back(site: Site, request: Request, before: Json) -> Json:
    topics, topic = dict(site.desired_state[TOPICS]), request.parameters["topic"]
    if request.kind == Kind.CREATE_TOPIC:
        # It may be a client's, with records in it, so its object must not simply be deleted.
        topics[topic] = None
    elif request.kind == Kind.UPDATE_TOPIC:
        # Partitions that were added stay. With no number, Strimzi leaves them as they are.
        topics[topic] = {
            key: each for key, each in before[TOPICS][topic].items() if key != "partitions"
        }
    return topics


def _objection(site: Site, live: Live, request: Request, topics: Json) -> str:
    asked, topic = request.parameters, request.parameters["topic"]
    known = topics.get(topic)
    if request.kind != Kind.CREATE_TOPIC:
        if known is None:
            return f"Create topic has made no {topic}. Use the admin login for a client's topic."
        if asked.get("partitions", has := known.get("partitions", 1)) < has:
            return f"{topic} has {has} partitions, and none can be removed."
    elif known is not None:
        return f"{topic} exists. Update it instead."
    elif "deletionTimestamp" in live.get(TOPIC, _name(site, topic)).get("metadata", {}):
        return f"{topic} is still being deleted."
    elif asked.get("replicas", 1) > site.member_count:
        return f"Each copy needs a broker, and it has {show_count(site.member_count, 'broker')}."
    elif len(topics) >= MOST_TOPICS:
        return f"Create topic keeps {MOST_TOPICS} topics at most. Make more with the admin login."
    return ""


def _name(site: Site, topic: str) -> str:
    return f"{site.name}-topic-{digest(topic, 16)}"


def _is_let_go(found: Json) -> bool:
    return not found or _LET_GO.items() <= (value_at(found, "metadata.annotations") or {}).items()


def _spec(asked: Json) -> Json:
    config = {
        setting: str(max(int(asked[key]) * unit, -1))
        for key, (setting, unit) in _AMOUNTS.items()
        if key in asked
    }
    if "cleanupPolicy" in asked:
        config["cleanup.policy"] = asked["cleanupPolicy"]
    counts = {key: int(asked[key]) for key in ("partitions", "replicas") if key in asked}
    return counts | ({"config": config} if config else {})
