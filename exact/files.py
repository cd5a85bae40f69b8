"""Reading and writing whole text files, with errors that name the file, and the checksum of what is stored."""

import gzip
import hashlib
import json
import os
import shutil
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from exact.errors import LimitError, SeparoidError, SourceLocation


def read_text(path: str | os.PathLike[str], *, limit: int, encoding: str | None = None) -> str:
    """Return the text of the file at `path`, decompressed if its name ends in .gz.

    `encoding` is given by the readers that have an option for it, and is otherwise UTF-8.
    Raises LimitError if the text has more than `limit` characters.
    """
    location = SourceLocation(os.fspath(path))
    opener = gzip.open if location.file.lower().endswith(".gz") else open
    try:
        with opener(path, "rt", encoding=encoding or "utf-8") as file:
            text = file.read(limit + 1).removeprefix("\ufeff")
    except UnicodeError:
        option = ", or name its encoding, as in --encoding cp1252 (Excel's CSV) or utf-16" if encoding else ""
        raise SeparoidError(
            f"the file is not {(encoding or 'utf-8').upper()} text; save it as UTF-8{option}", location
        ) from None
    except LookupError:
        raise SeparoidError(f"{encoding!r} is not an encoding; give one such as cp1252 or utf-16", location) from None
    except (OSError, EOFError, zlib.error) as error:
        raise SeparoidError(f"cannot read the file: {getattr(error, 'strerror', None) or error}", location) from None
    if len(text) > limit:
        raise LimitError(f"the file is longer than the limit of {limit:,} characters; split it", location)
    return text


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe, a device, or a name such as /dev/stdout for an open file descriptor."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return os.path.exists(path) and not path.is_dir() and (is_descriptor or not path.is_file())


def check_writable(path: Path) -> None:
    """Raise `SeparoidError` if `path` is a directory or is read-only, or if it cannot be created."""
    target = Path(os.path.realpath(path))
    existing = (
        path if os.path.exists(path) else next(each for each in (target, *target.parents) if os.path.lexists(each))
    )
    if existing.is_dir() == (existing in (path, target)):
        cause = "it is a directory" if existing.is_dir() else f"{existing} is not a directory"
    elif not os.access(existing, os.W_OK) or not existing.stat().st_mode & 0o222:
        cause = f"{'the directory ' + str(existing) if existing.is_dir() else 'it'} is read-only"
    else:
        return
    raise SeparoidError(f"cannot write the file: {cause}; give another path", SourceLocation(str(path)))


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write `text` to `path`, through any symbolic link, keeping the permissions of an existing file.

    A regular file is replaced atomically, unless it has several hard links or its directory is read-only.
    """
    check_writable(path := Path(path))
    target = Path(os.path.realpath(path))
    try:
        if is_stream(path):
            sys.stdout.flush()
            with path.open("a", encoding="utf-8") as stream:
                stream.write(text)
        elif target.exists() and (target.stat().st_nlink > 1 or not os.access(target.parent, os.W_OK)):
            target.write_text(text, encoding="utf-8")
        else:
            _replace_atomically(target, text)
    except OSError as error:
        raise SeparoidError(f"cannot write the file: {error.strerror}", SourceLocation(str(path))) from None


def _replace_atomically(target: Path, text: str) -> None:
    """Replace `target`, so that it holds either the old or the new `text` if the process is killed."""
    temporary_path = target.parent / f".separoid.{os.urandom(8).hex()}.tmp"
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with temporary_path.open("x", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, temporary_path)
                with suppress(PermissionError, AttributeError):  # chown needs privileges, and Windows lacks it
                    os.chown(temporary_path, target.stat().st_uid, target.stat().st_gid)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def compute_checksum(data: object) -> str:
    """Return the SHA-256 digest of the JSON value `data`, independent of the order of its keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
