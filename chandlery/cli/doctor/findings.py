"""The result of one of the doctor's checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DoctorFinding:
    ok: bool
    text: str
    warning: bool = False
    """Whether it deserves attention, though nothing is broken."""


def passed(text: str) -> DoctorFinding:
    return DoctorFinding(True, text)


def warned(text: str) -> DoctorFinding:
    return DoctorFinding(True, text, warning=True)


def failed(text: str) -> DoctorFinding:
    return DoctorFinding(False, text)
