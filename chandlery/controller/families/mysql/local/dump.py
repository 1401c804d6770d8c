"""The options of MySQL's and MariaDB's dump programs, and what makes their output portable."""

import re
from contextlib import closing

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.contract.kinds.service_status import DumpFormat

DUMP_OPTIONS = (
    *("--single-transaction", "--routines", "--triggers", "--events", "--hex-blob"),
    # Listing tablespaces needs a privilege on the whole server.
    "--no-tablespaces",
    *("--default-character-set=utf8mb4", "--max-allowed-packet=1G"),
)
# How the line of a view, routine, trigger or event begins. No row has a line break in it.
_DEFINER = re.compile(
    rb"(\n(?:/\*!50013|CREATE|/\*!50\d{3} CREATE\*/ /\*!50\d{3}) DEFINER=)"
    rb"""[`"]?\w{1,80}[`"]?@[`"]%[`"]"""
)
_REPLACEMENT = rb"\1CURRENT_USER"
_MAX_MATCH_BYTES = 256


def build_dump_format(client: str) -> DumpFormat:
    return DumpFormat(
        title="an SQL script", extension="sql", load_command=f"{client} DATABASE < FILE"
    )


def replace_definers(chunks: DumpChunks) -> DumpChunks:
    """Makes whoever loads the dump the definer. Another server does not have our accounts."""
    held = b""
    with closing(chunks):
        for chunk in chunks:
            text = held + chunk
            # The last line may be a definition of which only a part has arrived.
            cut = text.rfind(b"\n", -_MAX_MATCH_BYTES)
            text, held = (text, b"") if cut < 0 else (text[:cut], text[cut:])
            yield _DEFINER.sub(_REPLACEMENT, text)
    yield _DEFINER.sub(_REPLACEMENT, held)
