"""The backup's format: a gzipped tar of a header, the home's entries, and their digest."""

import gzip
import hashlib
import io
import json
import os
import posixpath
import shutil
import stat
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from pydantic import TypeAdapter

from chandlery.adapters.home import FORMAT_VERSION
from chandlery.contract.errors import ChandleryError

HEADER_NAME, DIGEST_NAME, HOME_PREFIX = "chandlery.json", "chandlery.sha256", "home"
_MAX_HEADER_BYTES = 2**16
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class HomeArchiveHeader:
    format: int
    home: str
    """The home's original path, which its configuration files contain."""
    size_bytes: int


@dataclass(frozen=True)
class HomeArchiveEntry:
    name: str
    """The path relative to the home."""
    source: Path
    stat: os.stat_result
    link_target: str = ""
    is_live: bool = False
    """Whether a running program may replace or remove it before it is read."""


class _Digest:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()

    def add_metadata(self, member: tarfile.TarInfo) -> None:
        fields = [member.name, member.type[0], member.mode, member.mtime, member.size]
        self.hash.update(json.dumps([*fields, member.linkname]).encode())

    @property
    def line(self) -> bytes:
        return f"{self.hash.hexdigest()}\n".encode()


@dataclass(frozen=True)
class _HashingReader:
    """A file whose bytes go into a digest as they are read."""

    file: IO[bytes]
    digest: _Digest

    def read(self, size: int = -1, /) -> bytes:
        self.digest.hash.update(data := self.file.read(size))
        return data


def write(file: IO[bytes], header: HomeArchiveHeader, entries: Iterable[HomeArchiveEntry]) -> None:
    digest = _Digest()
    with (
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed,
        tarfile.TarFile(fileobj=packed, mode="w", copybufsize=_CHUNK_BYTES) as tar,
    ):

        def add(member: tarfile.TarInfo, content: IO[bytes] | None = None) -> None:
            digest.add_metadata(member)
            tar.addfile(member, content and _HashingReader(content, digest))

        add(*_metadata_member(HEADER_NAME, json.dumps(asdict(header)).encode()))
        for entry in entries:
            if not (member := _entry_member(entry)).isfile():
                add(member)
            elif content := _open_entry(entry):
                with content:
                    if entry.is_live:
                        member.size = os.fstat(content.fileno()).st_size
                    add(member, content)
        add(*_metadata_member(DIGEST_NAME, digest.line))


def _open_entry(entry: HomeArchiveEntry) -> IO[bytes] | None:
    """Opens an entry's file. Returns None if it is live and has gone."""
    try:
        # Without O_NONBLOCK, a pipe that an engine put in the file's place would block for ever.
        file = os.fdopen(os.open(entry.source, os.O_RDONLY | os.O_NONBLOCK), "rb")
    except FileNotFoundError:
        if entry.is_live:
            return None
        raise
    info = os.fstat(file.fileno())
    if info.st_uid != entry.stat.st_uid or not stat.S_ISREG(info.st_mode):
        file.close()
        raise ChandleryError(f"{entry.source} was replaced meanwhile. Try again.")
    return file


def _metadata_member(name: str, content: bytes) -> tuple[tarfile.TarInfo, IO[bytes]]:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o600
    return member, io.BytesIO(content)


def _entry_member(entry: HomeArchiveEntry) -> tarfile.TarInfo:
    member = tarfile.TarInfo(f"{HOME_PREFIX}/{entry.name}")
    # The recovery window is read from the modification times of the archived WAL.
    member.mode, member.mtime = entry.stat.st_mode & 0o777, int(entry.stat.st_mtime)
    if entry.link_target:
        member.type, member.linkname = tarfile.SYMTYPE, entry.link_target
    elif stat.S_ISDIR(entry.stat.st_mode):
        member.type = tarfile.DIRTYPE
    else:
        member.size = entry.stat.st_size
    return member


class _CorruptArchiveError(Exception):
    pass


@contextmanager
def open_archive(path: Path) -> Iterator["HomeArchiveReader"]:
    with path.open("rb") as file, gzip.GzipFile(fileobj=file) as packed:
        try:
            yield HomeArchiveReader(path, packed)
        except EOFError as error:
            raise ChandleryError(f"{path} is cut short. Copy it again.") from error
        except (_CorruptArchiveError, gzip.BadGzipFile, zlib.error, tarfile.TarError) as error:
            cause = (
                error if isinstance(error, _CorruptArchiveError) else "it is not as it was written"
            )
            raise ChandleryError(f"{path} is damaged: {cause}.") from error


class HomeArchiveReader:
    """Reads the header at once, and the rest in one pass."""

    def __init__(self, path: Path, packed: gzip.GzipFile) -> None:
        self._gzip_file, self._digest = packed, _Digest()
        header: object = None
        with suppress(gzip.BadGzipFile, tarfile.TarError, ValueError, RecursionError):
            self._tar = tarfile.TarFile(fileobj=packed)
            first = self._tar.next()
            if first and first.name == HEADER_NAME and first.size <= _MAX_HEADER_BYTES:
                self._digest.add_metadata(first)
                header = json.loads(self._open_member(first).read()) if first.isfile() else None
        if not (isinstance(header, dict) and isinstance(header.get("format"), int)):
            raise ChandleryError(f"{path} is not a file that `chandlery backup` wrote.")
        # Checked first, since a newer format may have other fields.
        if header["format"] > FORMAT_VERSION:
            raise ChandleryError(
                f"{path} was written by a newer Chandlery: its format is {header['format']},"
                f" and this one reads up to {FORMAT_VERSION}. Upgrade this one."
            )
        try:
            self.header = TypeAdapter(HomeArchiveHeader).validate_python(header)
        except ValueError as error:
            raise _CorruptArchiveError("its header cannot be read") from error

    def unpack(self, root: Path) -> None:
        """Extracts the home into an empty folder, which nobody else can enter."""
        folders, bytes_left = {HOME_PREFIX: (root, 0o700)}, self.header.size_bytes
        while (member := self._tar.next()) and member.name != DIGEST_NAME:
            self._digest.add_metadata(member)
            parent, _, name = member.name.rpartition("/")
            # Only folders that were made here are written into, so no link is ever followed.
            if parent not in folders or name in ("", ".", "..") or _is_escaping_symlink(member):
                raise _CorruptArchiveError(f"{member.name!r} leads outside the home")
            if (bytes_left := bytes_left - member.size) < 0:
                raise _CorruptArchiveError("it holds more than its header says")
            path = folders[parent][0] / name
            try:
                self._extract_member(member, path)
            except (FileExistsError, ValueError, OverflowError) as error:
                raise _CorruptArchiveError(f"{member.name!r} cannot be made") from error
            if member.isdir():
                folders[member.name] = path, member.mode & 0o777
        self._verify_digest(member)
        for path, mode in reversed(folders.values()):
            path.chmod(mode)

    def _extract_member(self, member: tarfile.TarInfo, path: Path) -> None:
        if member.isdir():
            path.mkdir(0o700)
        elif member.issym():
            path.symlink_to(member.linkname)
        elif member.isfile():
            with path.open("xb") as file:
                shutil.copyfileobj(self._open_member(member), file, _CHUNK_BYTES)
            path.chmod(member.mode & 0o777)
            os.utime(path, (member.mtime, member.mtime))
        else:
            raise _CorruptArchiveError(f"{member.name!r} is not a file, folder or symbolic link")

    def _verify_digest(self, last: tarfile.TarInfo | None) -> None:
        expected = self._digest.line
        intact = last and last.isfile() and self._open_member(last).read(100) == expected
        if not intact or self._tar.next():
            raise _CorruptArchiveError("it is not as it was written")
        while self._gzip_file.read(_CHUNK_BYTES):  # gzip checks its own sum at the end.
            pass

    def _open_member(self, member: tarfile.TarInfo) -> _HashingReader:
        file = self._tar.extractfile(member)
        assert file is not None
        return _HashingReader(file, self._digest)


def _is_escaping_symlink(member: tarfile.TarInfo) -> bool:
    if not member.issym():
        return False
    # A normalized target has no `..` after a name that could be a link itself.
    target, parent = member.linkname, posixpath.dirname(member.name)
    steps_up = target.split("/").count("..")
    return (
        posixpath.isabs(target)
        or posixpath.normpath(target) != target
        or steps_up > parent.count("/")
    )
