"""What PostgreSQL's backups, restores and WAL archive cost on the local plane."""

import subprocess
import uuid
from collections import defaultdict
from statistics import median

import psutil

from chandlery.adapters.files import folder_size
from chandlery.contract.quantities import MIB
from chandlery.controller.planes.interface import BackupSource
from tests.bench.figures import Figure, seconds, wait
from tests.postgresql import engines

_PAUSE = 0.05
_SCALE = 10
_SEGMENTS = 10
_ROWS_PER_SEGMENT = 70_000


def children_cpu_seconds(process):
    times = process.cpu_times()
    return times.children_user + times.children_system


class Run:
    def __init__(self, machine, values):
        self.machine, self.values = machine, values
        self.service = engines.Service(machine)
        self.service.converge()
        [(pid,)] = self.service.as_superuser(
            "SELECT pid FROM pg_stat_activity WHERE backend_type = 'archiver'"
        )
        self.archiver = psutil.Process(pid)
        program = self.machine.plane.supervisor.state(self.service.layout.program_name("member-1"))
        self.supervisord = psutil.Process(program.pid).parent()

    def job(self, what, poll):
        before = children_cpu_seconds(self.supervisord)
        self.values[f"{what}: time", "s"].append(seconds(lambda: wait(poll, pause=_PAUSE)))
        used = children_cpu_seconds(self.supervisord) - before
        self.values[f"{what}: the job's CPU", "s"].append(used)

    def back_up_and_restore(self, name):
        service, backups = self.service, self.service.driver.backups
        self.job(f"Take the {name} backup", lambda: backups.back_up(service.engine, name))
        size = backups.back_up(service.engine, name).size_bytes
        self.values[f"Take the {name} backup: size", "MiB"].append(size / MIB)
        source, data_id = BackupSource(service.engine.id, name, ""), str(uuid.uuid4())
        self.job(
            f"Restore the {name} backup",
            lambda: backups.restore_data(service.engine, source, None, data_id),
        )
        wait(lambda: backups.discard_new_data(service.engine))

    def switch_wal(self):
        [(name,)] = self.service.as_superuser("SELECT pg_walfile_name(pg_switch_wal())")
        archived = f"SELECT last_archived_wal >= '{name}' FROM pg_stat_archiver"
        wait(lambda: self.service.as_superuser(archived) == [(True,)], pause=_PAUSE)

    def archive(self, what, rows):
        insert = f"""INSERT INTO pgbench_history (aid, delta, mtime, filler)
            SELECT n, random() * 5000, now(), left(md5(n::text), 22)
            FROM generate_series(1, {rows}) n"""
        folder = self.machine.plane.archive_folder(self.service.engine.id)
        self.service.sql(insert)
        self.switch_wal()
        cpu, size = children_cpu_seconds(self.archiver), folder_size(folder)
        for _ in range(_SEGMENTS):
            self.service.sql(insert)
            self.switch_wal()
        cpu, size = children_cpu_seconds(self.archiver) - cpu, folder_size(folder) - size
        self.values[f"Archive {what}: CPU", "s"].append(cpu / _SEGMENTS)
        self.values[f"Archive {what}: size", "KiB"].append(size / _SEGMENTS / 1024)

    def measure(self):
        with self.service.connect() as owner:
            pgbench = [self.service.layout.tools.program("pgbench"), "-i", "-I", "dtGvp"]
            subprocess.run(
                [*pgbench, f"--scale={_SCALE}", owner.info.dsn],
                env={"PGPASSWORD": owner.info.password},
                capture_output=True,
                check=True,
            )
        self.switch_wal()
        self.back_up_and_restore("first")
        self.service.sql(f"UPDATE pgbench_accounts SET abalance = 1 WHERE aid <= {_SCALE * 1000}")
        self.back_up_and_restore("second")
        self.archive("a segment with one row", 1)
        self.archive("a segment with 70,000 rows", _ROWS_PER_SEGMENT)


def measure(runs):
    values = defaultdict(list)
    for _ in range(runs):
        with engines.machine() as machine:
            Run(machine, values).measure()
    return [Figure(what, median(numbers), unit) for (what, unit), numbers in values.items()]
