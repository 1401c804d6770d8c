"""Which objects stay although the policy recorded for them is `Delete`."""

from collections.abc import Iterable, Sequence

from contract.kinds.tenant import Child
from contract.kinds.tenant_template import Entry, Removal


def spare(going: Sequence[Child], entries: Iterable[Entry], staying: Sequence[Child] = ()) -> None:
    """Those whose entry now says `Retain`, and a namespace that would take such a one with it."""
    retained = {each.id for each in entries if each.deletion_policy is Removal.RETAIN}
    for child in (each for each in going if each.id in retained):
        child.deletion_policy = Removal.RETAIN
    kept = (each for each in (*going, *staying) if each.deletion_policy is Removal.RETAIN)
    homes = {("", "Namespace", "", each.namespace) for each in kept}
    for child in (each for each in going if each.identity in homes):
        child.deletion_policy = Removal.RETAIN
