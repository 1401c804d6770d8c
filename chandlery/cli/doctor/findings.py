"""The result of one of the doctor's checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DoctorFinding:
    ok: bool
    text: str


def passed(text: str) -> DoctorFinding:
    return DoctorFinding(True, text)


def failed(text: str) -> DoctorFinding:
    return DoctorFinding(False, text)
