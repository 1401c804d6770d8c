"""Which files are the engines' own. Told by place, since an ordinary user's home cannot show it."""

import os
from collections.abc import Iterator
from pathlib import Path

from chandlery.adapters.files import Account

_TREES = ("engines/*/*/", "backups/*/", "archives/*/*/", "patroni-etcd/data/")


def hand_over(root: Path, account: Account) -> None:
    for path in _engines_own(root):
        os.chown(path, account.uid, account.gid, follow_symlinks=False)


def _engines_own(root: Path) -> Iterator[Path]:
    for tree in (found for pattern in _TREES for found in root.glob(pattern)):
        if tree.resolve() != tree:  # Reached by a link.
            continue
        # An engine reads its configuration, but may not add to it.
        if not tree.match("engines/*/config"):
            yield tree
        for folder, folders, files in os.walk(tree):
            yield from (Path(folder, each) for each in (*folders, *files))
    for pattern in ("*.crt", "*.key"):
        yield from (each for each in root.glob(f"patroni-etcd/{pattern}") if each.name != "ca.key")
