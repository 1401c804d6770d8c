import os
import subprocess

from chandlery.controller.families.postgresql.local.backup import BACKUP_SCRIPT

ON_A_FULL_DISK = """#!/bin/sh
cat >&2 <<END
pg_basebackup: error: could not write to file "./b.partial/base/5/1259": No space left on device
pg_basebackup:pg_basebackup: removing data directory "./b.partial"
END
exit 1
"""


def test_a_failed_backup_prints_its_cause_and_not_its_cleanup(tmp_path):
    (fake := tmp_path / "pg_basebackup").write_text(ON_A_FULL_DISK)
    fake.chmod(0o700)
    result = subprocess.run(
        ["sh", "-c", BACKUP_SCRIPT, "backup", tmp_path, "b.partial", "b"],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stdout.strip(), result.stderr) == (
        1,
        'could not write to file "./b.partial/base/5/1259": No space left on device',
        "",
    )
