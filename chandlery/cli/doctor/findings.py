from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    ok: bool
    text: str


def fine(text: str) -> Finding:
    return Finding(True, text)


def wrong(text: str) -> Finding:
    return Finding(False, text)
