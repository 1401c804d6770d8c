"""Reads and writes beneath a folder that another user controls, and follows no link."""

import errno
import os
import secrets
import shutil
import stat
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from chandlery.adapters.files import SystemAccount
from chandlery.contract.errors import ChandleryError

_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_COPY_BYTES = 2**20


@dataclass(frozen=True)
class UntrustedFolder:
    """Names are relative to `root`, with slashes. The folders above `root` must be ours."""

    root: Path
    owner: SystemAccount | None = None
    """The owner of what is created."""

    def list_folder(self, name: str = "") -> dict[str, os.stat_result]:
        """Returns the files and folders directly in a folder. Links and devices are left out."""
        found = {}
        with self._enter(_split(name) if name else []) as folder:
            for entry in os.listdir(folder):  # noqa: PTH208
                with suppress(FileNotFoundError):
                    info = os.stat(entry, dir_fd=folder, follow_symlinks=False)
                    if stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode):
                        found[entry] = info
        return found

    def walk(self, top: str = "") -> Iterator[tuple[str, os.stat_result]]:
        """Yields every file and folder, each folder before what it holds."""
        folders = [top]
        while folders:
            folder = folders.pop()
            for entry, info in sorted(self.list_folder(folder).items()):
                name = f"{folder}/{entry}".lstrip("/")
                yield name, info
                if stat.S_ISDIR(info.st_mode):
                    folders.append(name)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        *parents, leaf = _split(name)
        with self._enter(parents) as folder:
            # Without O_NONBLOCK, a named pipe would block.
            descriptor = os.open(leaf, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with os.fdopen(descriptor, "rb", _COPY_BYTES) as file:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", name)
            yield file

    def make_folder(self, name: str = "") -> None:
        with self._enter(_split(name) if name else [], create=True):
            pass

    def write(self, name: str, fill: Callable[[IO[bytes]], float | None]) -> None:
        """Replaces a file atomically. `fill` writes it, and may return its modification time."""
        *parents, leaf = _split(name)
        temporary = f".{secrets.token_hex(8)}"
        with self._enter(parents, create=True) as folder:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            descriptor = os.open(temporary, flags, 0o600, dir_fd=folder)
            try:
                with os.fdopen(descriptor, "wb", _COPY_BYTES) as file:
                    modified_at = fill(file)
                    file.flush()
                    if modified_at is not None:
                        os.utime(descriptor, (modified_at, modified_at))
                    self._give_to_owner(descriptor)
                    os.fsync(descriptor)
                os.rename(temporary, leaf, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(temporary, dir_fd=folder)

    def link_folder(self, source: str, target: str) -> None:
        """Fills a folder with hard links to another's files, or with copies where those fail."""
        for name, info in self.walk(source):
            *parents, leaf = _split(new := target + name.removeprefix(source))
            if stat.S_ISDIR(info.st_mode):
                self.make_folder(new)
                continue
            with self._enter(_split(name)[:-1]) as old, self._enter(parents, create=True) as folder:
                try:
                    os.link(leaf, leaf, src_dir_fd=old, dst_dir_fd=folder, follow_symlinks=False)
                except OSError:
                    with self.open(name) as file:
                        self.write(new, _copier(file, info.st_mtime))

    def pack(self, output: IO[bytes], select: Callable[[str], bool] = bool) -> None:
        """Writes the selected files and folders as a tar stream."""
        with tarfile.open(fileobj=output, mode="w|", bufsize=_COPY_BYTES // 16) as tar:
            for name, info in (entry for entry in self.walk() if select(entry[0])):
                member = tarfile.TarInfo(name)
                member.mtime = int(info.st_mtime)
                if stat.S_ISDIR(info.st_mode):
                    member.type, member.mode = tarfile.DIRTYPE, 0o700
                    tar.addfile(member)
                    continue
                with self.open(name) as file:
                    member.size, member.mode = os.fstat(file.fileno()).st_size, 0o600
                    tar.addfile(member, file)

    def unpack(self, source: IO[bytes]) -> None:
        """Creates the files and folders of a tar stream, and refuses anything else."""
        self.make_folder()
        with tarfile.open(fileobj=source, mode="r|", bufsize=_COPY_BYTES // 16) as tar:
            for member in tar:
                if member.isdir():
                    self.make_folder(member.name)
                elif member.isreg() and (content := tar.extractfile(member)):
                    self.write(member.name, _copier(content, member.mtime))
                else:
                    raise ChandleryError(f"{member.name!r} is neither a file nor a folder.")

    @contextmanager
    def _enter(self, parts: Sequence[str], *, create: bool = False) -> Iterator[int]:
        descriptor = os.open(self.root.parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for part in (self.root.name, *parts):
                created = False
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(part, 0o700, dir_fd=descriptor)
                        created = True
                parent, descriptor = descriptor, os.open(part, _FOLDER_FLAGS, dir_fd=descriptor)
                os.close(parent)
                if created:
                    self._give_to_owner(descriptor)
            yield descriptor
        finally:
            os.close(descriptor)

    def _give_to_owner(self, descriptor: int) -> None:
        if self.owner:
            os.fchown(descriptor, self.owner.uid, self.owner.gid)


def _copier(source: IO[bytes], modified_at: float) -> Callable[[IO[bytes]], float]:
    def copy(target: IO[bytes]) -> float:
        shutil.copyfileobj(source, target, _COPY_BYTES)
        return modified_at

    return copy


def is_relative_path(name: str) -> bool:
    return "\0" not in name and {"", ".", ".."}.isdisjoint(name.split("/"))


def _split(name: str) -> list[str]:
    if not is_relative_path(name):
        raise ChandleryError(f"{name!r} is not a path within its folder.")
    return name.split("/")
