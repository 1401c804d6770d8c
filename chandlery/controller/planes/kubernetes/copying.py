"""Backups, and the copies of an engine that are made from them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

from chandlery.adapters.kube.builtin import JOB
from chandlery.adapters.s3 import Stored, StoreError
from chandlery.contract.meta import Json
from chandlery.contract.names import Label, digest
from chandlery.contract.rules.plans import major_of
from chandlery.controller.planes.interface import (
    DriverError,
    Engine,
    EngineId,
    FinishedBackup,
    Reach,
    Source,
)
from chandlery.controller.planes.kubernetes import shelf, stores
from chandlery.controller.planes.kubernetes.live import Live, holds, name_of
from chandlery.controller.planes.kubernetes.notes import DRILL, Notebook
from chandlery.controller.planes.kubernetes.running import Running
from chandlery.controller.planes.kubernetes.site import Origin
from chandlery.controller.planes.kubernetes.visit import Visit


class Copying(Running):
    def scheduled_backups(self, engine: Engine) -> list[str] | None:
        visit = self._visit(engine)
        return self._workload.scheduled(visit.serving_site(), visit.live)

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        problem, visit = self._store_problem(engine), self._visit(engine)
        if visit.kept is None:
            raise DriverError(problem or "The service has no backup store.")
        with _as_driver_error():
            if (receipt := shelf.receipt(visit.kept, name)) is None:
                site, part = visit.serving_site(), _part_of(name)
                taking = self._workload.backup_now(site, name, visit.live)
                wanted = [_as_part(each, part) for each in taking]
                self._applier.apply(visit.live, wanted)
                if (taken := self._workload.taken(site, name, visit.live)) is None:
                    return None
                receipt = shelf.record(visit.kept, name, taken, engine.configuration.parameters)
        self._applier.remove(visit.live, _part_of(name).__eq__)
        major = major_of(engine.configuration.engine_version)
        return FinishedBackup(receipt.id, major, self._workload.backup_format, receipt.size_bytes)

    def discard_backup(self, engine: EngineId, kept: stores.Kept, name: str) -> bool:
        if not self._applier.remove(Live(self._cluster, engine), _part_of(name).__eq__):
            return False
        with _as_driver_error():
            shelf.discard(kept, name)
        return True

    def restore_data(
        self, engine: Engine, source: Source, moment: datetime | None, data_id: str
    ) -> bool:
        self._store_problem(engine)
        visit = self._visit(engine)
        copy = visit.copy_for(data_id)
        if copy.origin is None:
            kept = stores.kept(self._cluster, source.engine)
            with _as_driver_error():
                backup = shelf.whole(kept, source.name)
            assert kept is not None
            end = self.reaches([source])[source].last if data_id == DRILL else ""
            copy.origin = Origin(
                engine=source.engine,
                store=kept.store,
                backup=backup,
                moment=moment,
                archive_end=end,
            )
        return self._is_whole(visit, data_id)

    def drill(self, engine: Engine, source: Source) -> bool:
        # Its end takes several turns, in which it must not begin again.
        copy = self._visit(engine).notes.copies.get(DRILL)
        if copy and copy.verdict is not None:
            if copy.verdict:
                raise DriverError(copy.verdict)
            return True
        try:
            passed = self.restore_data(engine, source, None, DRILL)
        except DriverError as error:
            self._judge_drill(engine, str(error))
            raise
        if passed:
            self._judge_drill(engine, "")
        return passed

    def end_drill(self, engine: Engine) -> bool:
        return self._drop_copy(self._visit(engine), DRILL)

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        """In place. Once the data is converted, only the way forward is left, whatever fails."""
        visit = self._visit(engine)
        now = visit.copy_for(engine.configuration.data_id)
        visit.notes.copies.setdefault(data_id, now.model_copy(update={"upgrade_to": release}))
        return self._is_whole(visit, data_id)

    def discard_new_data(self, engine: Engine) -> bool:
        visit, serving = self._visit(engine), (engine.configuration.data_id, DRILL)
        others = [each for each in visit.notes.copies if each not in serving]
        return all([self._drop_copy(visit, each) for each in others])  # noqa: C419

    def reaches(self, sources: Sequence[Source]) -> dict[Source, Reach]:
        return {each: self._around.lately(each, partial(self._reach, each)) for each in sources}

    def archive_now(self, engine: Engine) -> None:
        visit = self._visit(engine)
        if job := self._workload.archive_job(visit.serving_site()):
            self._applier.apply(visit.live, [_as_part(job, "archive")])
            found = visit.live.get(JOB, name_of(job))
            if holds(found, "Complete") or holds(found, "Failed"):
                self._applier.delete(JOB, found)

    def prune_archive(
        self, engine: EngineId, needed: Sequence[Source], growing: str | None
    ) -> None:
        # A store that is down must not hold up a deletion.
        with suppress(StoreError):
            key = engine, tuple(needed), growing
            self._around.seldom(key, partial(self._prune, engine, needed, growing))

    def _prune(self, engine: EngineId, needed: Sequence[Source], growing: str | None) -> None:
        if (kept := stores.kept(self._cluster, engine)) is None:
            return
        notebook = Notebook(self._cluster, engine)
        if not (needed or notebook.exists):
            kept.bucket.remove(each.key for each in kept.bucket.under(kept.store.root))
            stores.forget(self._cluster, engine)
            return
        receipts = [shelf.receipt(kept, each.name) for each in needed]
        # New data may archive before its configuration names it.
        if all(receipts) and notebook.notes.copies.keys() <= {growing or "", DRILL}:
            known = [each for each in receipts if each]
            kept.bucket.remove(self._workload.unneeded(kept.bucket, kept.store, known, growing))

    def _reach(self, source: Source) -> Reach:
        if self._workload.archives and (kept := stores.kept(self._cluster, source.engine)):
            with suppress(StoreError):
                if receipt := shelf.receipt(kept, source.name):
                    return self._workload.reach(partial(self._listed, kept), kept.store, receipt)
        return Reach(None, whole=False)

    def _listed(self, kept: stores.Kept, folder: str) -> list[Stored]:
        """Once for all of the backups that share an archive."""
        return self._around.lately(folder, lambda: list(kept.bucket.under(folder)))

    def _is_whole(self, visit: Visit, data_id: str) -> bool:
        sight, claim = self._keep(visit, visit.site(data_id))
        if sight.upgraded and visit.copy_for(data_id).upgrade_to:
            return True
        if claim or sight.failure:
            raise DriverError(f"Its {claim}." if claim else sight.failure)
        return sight.serving and not sight.missing and sight.has_logins

    def _judge_drill(self, engine: Engine, verdict: str) -> None:
        visit = self._visit(engine)
        visit.copy_for(DRILL).verdict = verdict
        visit.notebook.save()


def _part_of(backup: str) -> str:
    return f"backup-{digest(backup)}"


def _as_part(manifest: Json, part: str) -> Json:
    manifest["metadata"]["labels"][Label.PART] = part
    return manifest


@contextmanager
def _as_driver_error() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise DriverError(str(error)) from error
