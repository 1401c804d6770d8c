"""Destroys a whole installation while clients write, and recovers it from its backup store."""

import time
from datetime import timedelta

from chandlery.contract.kinds import ManagedServicePlan
from chandlery.contract.meta import utc_now
from tests.chaos.environment import open_environment
from tests.chaos.tiers import POSTGRESQL, TIERS
from tests.chaos.waiting import require, wait_for
from tests.recovery import support

MAX_LOSS_SECONDS = 60
_ARCHIVE_TIMEOUT_SECONDS = 30


def lose_server(tiers, *, at_worst_moment):
    """Returns the seconds of writes that each PostgreSQL service lost, and those of the recovery.

    The server is lost once WAL from after the backups has reached the store. The worst moment is
    just before the first service's next segment would.
    """
    with (
        open_environment() as old,
        support.open_store(old) as (store, _),
        support.open_successor() as new,
    ):
        subjects = old.shared_services(*tiers)
        logins = {subject: old.login(subject.binding) for subject in subjects}
        logged = [subject for subject in subjects if subject.tier in POSTGRESQL]
        kept_until, stored_at = {}, {}
        for subject in subjects:
            kept_until[subject], _ = support.back_up(old, subject)
            stored_at[subject] = utc_now()
            if subject in logged:  # Only the archive will have these last rows.
                old.await_writes(subject)
                kept_until[subject] = time.monotonic()
        # Newer than every backup, so only the installation's state knows their passwords.
        with_users = [subject for subject in subjects if subject.tier != "clickhouse"]
        users = {subject: support.add_user(old, subject, "reports") for subject in with_users}
        audit, plans = old.stack.query(support.AUDIT), _list_plans(old)
        support.add_person(old, store, "newcomer@example.com")
        people = old.stack.query(support.PEOPLE)
        for subject in logged:
            support.await_wal(store, subject, stored_at[subject] + timedelta(seconds=15))
        for subject in subjects:
            old.await_writes(subject)
        if at_worst_moment:
            support.await_wal(store, logged[0], utc_now())
            time.sleep(_ARCHIVE_TIMEOUT_SECONDS - 2)
        ended = support.destroy(old)
        stored = support.list_stored(store)

        started = time.monotonic()
        new.launch(*support.recover_arguments(store), **support.recover_environment(store))
        output = new.await_report()
        seconds = time.monotonic() - started

        require("The recovery is complete." in output, output)
        require(new.stack.query(support.PEOPLE) == people, "People have changed.")
        require(new.stack.query(support.AUDIT)[: len(audit)] == audit, "Audit events are missing.")
        require(_list_plans(new) == plans, "The catalog has changed.")
        losses = {}
        for subject in subjects:
            require(f"{subject.name}: The data is back as of 20" in output, output)
            support.require_rows(subject, logins[subject], kept_until[subject])
            if subject in logged:
                losses[subject.tier] = lost = support.measure_loss(subject, logins[subject], ended)
                require(lost <= MAX_LOSS_SECONDS, f"{subject.name} lost {lost:.0f} s of writes.")
                support.await_new_backup(new, subject)
            new.await_phase(subject.service, "Ready")
            require(new.login(subject.binding) == logins[subject], "The Secret has changed.")
            _require_writable(subject, logins[subject])
        for subject, login in users.items():
            client = support.connect_as_before(subject, login)
            wait_for("the added user", lambda c=client: c.sql(c.engine.ping))
        now = support.list_stored(store)
        changed = [key for key in stored if now.get(key) != stored[key] and "owner.json" not in key]
        require(not changed, f"The recovery changed these objects in the store: {changed}")
        return losses, seconds


def _list_plans(env):
    plans = env.admin.items(ManagedServicePlan.API)
    return {plan["metadata"]["uid"]: plan["spec"] for plan in plans}


def _require_writable(subject, login):
    client = support.connect_as_before(subject, login)
    with client.session() as run:
        client._insert(run, 10**9)
    require(10**9 in client.stored_rows(), f"{subject.name} takes no write.")


def _lose_server(env, verifier):
    """Uses an installation of its own, since the checks of the shared one allow no lost rows."""
    losses, seconds = lose_server(support.list_available(*TIERS), at_worst_moment=True)
    lost = ", ".join(f"{tier} {loss:.0f} s" for tier, loss in losses.items())
    print(f"The recovery took {seconds:.0f} s. PostgreSQL lost: {lost}.")


SCENARIOS = {"lose-server": _lose_server}
