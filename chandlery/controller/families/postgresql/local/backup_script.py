"""Takes one backup with Barman, into a folder that needs no other to be restored.

The folder is that of a Barman server: `parts/<ID>/` has the compressed data, `meta/` the catalog,
and `wals/` the WAL that was written meanwhile. An incremental backup has what changed since the
last full one, and hard links to that one's files, so either can be deleted first.

It runs on PostgreSQL's own Python. Its last line of output says why it failed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import psycopg

if TYPE_CHECKING or __package__:
    from chandlery.controller.families.postgresql.local import barman_script as barman
else:
    import barman_script as barman

# Half a day short of a week, so that a daily schedule takes a full backup on the same day of each.
_FULL_INTERVAL_SECONDS = 6.5 * 24 * 3600
_MAX_INCREMENTAL_SHARE = 0.5
_POLL_SECONDS, _ARCHIVE_INTERVAL_SECONDS, _WAL_TIMEOUT_SECONDS = 0.02, 10, 300
_ID_FORMAT = "%Y%m%dT%H%M%S"
_ADVANCE_SLOT_SQL = """SELECT pg_replication_slot_advance(slot_name, write_lsn)
    FROM pg_replication_slots, pg_stat_replication
    WHERE active_pid = pg_backend_pid() AND application_name = 'barman_receive_wal'
        AND write_lsn > restart_lsn"""
_ARCHIVE_FAILS_SQL = """SELECT FROM pg_stat_archiver
    WHERE last_failed_time > coalesce(last_archived_time, '-infinity')"""
_OWN_COPY = """pg_stat_progress_basebackup JOIN pg_stat_activity USING (pid)
    WHERE application_name = 'barman_streaming_backup'"""
_STUCK_ON_ARCHIVE_SQL = f"""SELECT FROM {_OWN_COPY}
    AND phase = 'waiting for wal archiving to finish' AND EXISTS ({_ARCHIVE_FAILS_SQL})"""
_END_COPY_SQL = f"SELECT pg_terminate_backend(pid) FROM {_OWN_COPY}"  # noqa: S608

Connection = psycopg.Connection[tuple[Any, ...]]
Summary = dict[str, Any]


class ArchiveError(barman.StepError):
    """The archive began to fail during the backup, so another attempt must not wait for it."""


def _open_log() -> IO[str]:
    """Opens a file outside the backup's disk, which may be full."""
    return tempfile.TemporaryFile("w+", errors="replace")


def _read_failure(log: IO[str]) -> barman.StepError:
    log.seek(0)
    return barman.StepError(barman.find_cause(log.read()))


def _wrap_program(spec: dict[str, Any], program: str) -> dict[str, str]:
    """Returns an environment in which Barman finds the program's wrapper from `barman.py`."""
    return {**os.environ, "PATH": f"{spec['wrappers']}/{program}:{os.environ['PATH']}"}


class WalStream:
    """Streams WAL into the backup's folder, so that the backup does not depend on the archive."""

    def __init__(self, spec: dict[str, Any], folder: Path, connection: Connection) -> None:
        self._spec, self._folder, self._connection = spec, folder, connection
        self._incoming = folder / barman.WORK_FOLDER / "streaming"

    @contextmanager
    def running(self) -> Iterator[None]:
        # The slot keeps the WAL that the stream has not read yet. Barman's own kind of slot would
        # outlive a job that is killed, and Patroni would drop it.
        create = "SELECT pg_create_physical_replication_slot(%s, true, temporary => true)"
        self._connection.execute(create, [self._spec["slot"]])
        receive = [*self._spec["receiver"], "receive-wal", barman.SERVER]
        environment = _wrap_program(self._spec, "pg_receivewal")
        with (
            _open_log() as self._log,
            subprocess.Popen(
                receive, cwd=self._folder, env=environment, stdout=self._log, stderr=self._log
            ) as self._receiver,
        ):
            try:
                self._write_record()
                self._wait_until(lambda: any(self._incoming.glob("*.partial")))
                yield
            finally:
                self._receiver.terminate()
                with suppress(psycopg.Error):  # Now, since another attempt may follow at once.
                    drop = "SELECT pg_drop_replication_slot(%s)"
                    self._connection.execute(drop, [self._spec["slot"]])

    def finish_segment(self) -> None:
        """Switches WAL, and waits until the stream has gone on to the next segment."""
        self._write_record()
        [(last,)] = self._connection.execute("SELECT pg_walfile_name(pg_switch_wal() - 1)")
        self._write_record()
        self._wait_until(lambda: any(file.stem > last for file in self._incoming.glob("*.partial")))

    def keep_up(self) -> None:
        """Compresses the segments that have arrived, and lets the server recycle them."""
        self._check_receiver()
        barman.run_barman(self._spec["barman"], self._folder, "archive-wal")
        self._connection.execute(_ADVANCE_SLOT_SQL)

    def _write_record(self) -> None:
        self._connection.execute("SELECT pg_logical_emit_message(true, 'chandlery', 'backup')")

    def _check_receiver(self) -> None:
        if self._receiver.poll() is not None:
            raise _read_failure(self._log)

    def _wait_until(self, has_arrived: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _WAL_TIMEOUT_SECONDS
        while not has_arrived():
            self._check_receiver()
            if time.monotonic() > deadline:
                raise barman.StepError("the server's WAL does not arrive")
            time.sleep(_POLL_SECONDS)


def find_previous(backups: Path, data_id: str) -> tuple[Path, Summary] | None:
    """Returns the newest backup of this data, unless the next one should be a full one."""
    found = []
    for folder in backups.iterdir():
        with suppress(OSError, ValueError):
            summary = barman.read_summary(folder)
            if summary["data_id"] == data_id and folder.suffix != ".partial":
                found.append((folder, summary))
    if not found:
        return None
    folder, newest = max(found, key=lambda item: item[1]["id"])
    age = time.time() - time.mktime(time.strptime(newest["full_id"], _ID_FORMAT))
    has_grown = newest["id"] != newest["full_id"] and (
        newest["size_bytes"] > newest["full_size_bytes"] * _MAX_INCREMENTAL_SHARE
    )
    return None if has_grown or not 0 <= age < _FULL_INTERVAL_SECONDS else (folder, newest)


def _link_full_backup(previous: Path, summary: Summary, folder: Path) -> dict[str, str]:
    """Adds the full backup to the folder's catalog. Returns the checksums of the linked files."""
    part, info = f"parts/{summary['full_id']}", f"meta/{summary['full_id']}-backup.info"
    shutil.copytree(previous / part, folder / part, copy_function=os.link)
    (folder / "meta").mkdir()
    shutil.copyfile(previous / info, folder / info)
    linked = {name: value for name, value in summary["checksums"].items() if name.startswith(part)}
    barman.verify_checksums(folder, linked | {info: summary["checksums"][info]})
    # Barman would take its incremental backups, which are not in this folder, for lost ones.
    lines = (folder / info).read_text().splitlines(keepends=True)
    (folder / info).write_text("".join(x for x in lines if not x.startswith("children_backup_ids")))
    return linked


def _run_backup(
    spec: dict[str, Any],
    folder: Path,
    options: Sequence[str],
    stream: WalStream,
    connection: Connection,
) -> None:
    command, environment = [*spec["barman"], "backup", barman.SERVER, *options], None
    if connection.execute(_ARCHIVE_FAILS_SQL).rowcount:
        environment = _wrap_program(spec, "pg_basebackup")
    with (
        _open_log() as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as copy,
    ):
        try:
            while copy.poll() is None:
                try:
                    copy.wait(_ARCHIVE_INTERVAL_SECONDS)
                except subprocess.TimeoutExpired:
                    stream.keep_up()
                    if connection.execute(_STUCK_ON_ARCHIVE_SQL).rowcount:
                        raise ArchiveError("the WAL archive fails") from None
        finally:
            if copy.poll() is None:
                connection.execute(_END_COPY_SQL)  # Barman would leave pg_basebackup running.
        if copy.returncode:
            raise _read_failure(log)


def _copy_data(spec: dict[str, Any], folder: Path, options: Sequence[str]) -> None:
    # A replication connection speaks only the simple query protocol.
    simple: dict[str, Any] = {"cursor_factory": psycopg.ClientCursor, "prepare_threshold": None}
    with psycopg.connect(spec["conninfo"], autocommit=True, **simple) as connection:
        connection.execute("SET synchronous_commit = local")
        stream = WalStream(spec, folder, connection)
        with stream.running():
            stream.finish_segment()  # Barman begins only once it has seen WAL arrive.
            _run_backup(spec, folder, options, stream, connection)
            stream.finish_segment()
            stream.keep_up()


def _verify(folder: Path, part: Path) -> None:
    """Unpacks the new data and its WAL, for pg_verifybackup to check against the manifest."""
    unpacked, data = folder / barman.WORK_FOLDER / "unpacked", part / "data"
    unpacked.mkdir()
    [packed] = data.glob("base.tar.*")
    program = "zstd" if packed.suffix == ".zst" else "gzip"
    barman.run("tar", f"--use-compress-program={program}", "-xf", packed, "-C", unpacked)
    for segment in folder.glob("wals/*/*"):
        barman.run("zstd", "-dqf", segment, "-o", unpacked / "pg_wal" / segment.name)
    barman.run("pg_verifybackup", "--quiet", "-m", data / "backup_manifest", unpacked)


def _attempt(spec: dict[str, Any], folder: Path, previous: tuple[Path, Summary] | None) -> Summary:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / barman.WORK_FOLDER).mkdir(parents=True)
    (folder / "wals").mkdir()
    full = previous[1] if previous else {}
    linked = _link_full_backup(*previous, folder) if previous else {}
    if time.strftime(_ID_FORMAT) == full.get("id"):
        time.sleep(1)  # Barman names a backup by the second in which it began.
    _copy_data(spec, folder, ["--incremental", full["full_id"]] if full else [])
    [part] = (path for path in folder.glob("parts/*") if path.name != full.get("full_id"))
    barman.run_barman(spec["barman"], folder, "check-backup", part.name)
    lines = (folder / "meta" / f"{part.name}-backup.info").read_text().splitlines()
    info = dict(line.split("=", 1) for line in lines)
    if info["status"] != "DONE":
        raise barman.StepError("some of the WAL that was written meanwhile did not arrive")
    shutil.rmtree(folder / barman.WORK_FOLDER / "streaming")
    _verify(folder, part)
    shutil.rmtree(folder / barman.WORK_FOLDER)
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    own = {name: path for name, path in files.items() if name not in linked}
    size = sum(path.stat().st_size for path in own.values())
    return {
        "id": part.name,
        "full_id": full.get("full_id", part.name),
        "data_id": spec["data_id"],
        "major": str(int(info["version"]) // 10000),
        "first_segment": info["begin_wal"],
        "size_bytes": size,
        "full_size_bytes": full.get("full_size_bytes", size),
        "checksums": linked | {name: barman.compute_checksum(path) for name, path in own.items()},
    }


def _take(spec: dict[str, Any], folder: Path, previous: tuple[Path, Summary] | None) -> Summary:
    with suppress(ArchiveError):
        return _attempt(spec, folder, previous)
    return _attempt(spec, folder, previous)


def main(spec: dict[str, Any]) -> None:
    folder, target, summary = Path(spec["partial"]), Path(spec["target"]), None
    os.umask(0o077)
    if spec["may_be_incremental"] and (previous := find_previous(target.parent, spec["data_id"])):
        try:
            summary = _take(spec, folder, previous)
        except (barman.StepError, OSError) as error:
            # The full backup may be damaged or gone, or a new primary may lack the WAL summaries.
            print(f"Taking a full backup, since an incremental one failed: {error}", flush=True)
    summary = summary or _take(spec, folder, None)
    (folder / barman.SUMMARY_FILE).write_text(json.dumps(summary))
    barman.run("sync", "--file-system", folder)
    folder.rename(target)
    barman.run("sync", target.parent)


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except OSError as error:
        sys.exit(f"The backup could not be written: {error.strerror or error}.")
    except (barman.StepError, psycopg.Error) as error:
        cause = str(error).partition("\n")[0]
        sys.exit(f"Barman could not take the backup: {cause.rstrip('.')}.")
