"""The exceptions and warnings. The C module raises and warns through the two functions here."""

import errno
import gc
import os
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NoReturn


class Error(Exception):
    """The base of what isthmus raises. Each subclass is also the built-in exception that one would catch."""


class ArgumentError(Error, ValueError):
    """The call itself is wrong, as with an array of the wrong shape."""


class ArgumentTypeError(ArgumentError, TypeError):
    """An argument is of a kind that cannot serve."""


# With the bases the other way round, Python refuses the __new__ by which Dask unpickles a worker's error.
class OutOfMemoryError(MemoryError, Error):
    """The host, a device or a resource has no room."""


class UnavailableError(Error, RuntimeError):
    """This machine, process or build lacks a device, a driver or a compiler."""


class DeviceError(Error, RuntimeError):
    """A device or its driver failed."""


class FileError(Error, OSError):
    """A file could not be opened, read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or a folder does not exist."""


class DataError(Error, ValueError):
    """A file or an array holds something that it must not."""


class LimitError(Error, ValueError):
    """The input passes a documented limit."""


class DataWarning(UserWarning):
    """The input is doubtful. The message says how it was read."""


class MisuseWarning(RuntimeWarning):
    """A resource has found a fault that no call could raise, such as a write past the end of a block."""


# By ist_status.
FAILURES: dict[int, type[Error]] = {
    1: ArgumentError,
    2: OutOfMemoryError,
    3: UnavailableError,
    4: DeviceError,
    5: FileError,
    6: DataError,
    7: LimitError,
}
PACKAGE = str(Path(__file__).parent) + os.sep


def raise_failure(status: int, message: str) -> NoReturn:
    kind = FAILURES.get(status, Error)
    message = re.sub(r"^ist_part_\w+[:,] ", "", message)  # the operations name their C functions
    is_missing = kind is FileError and message.endswith(os.strerror(errno.ENOENT))
    raise (MissingFileError if is_missing else kind)(message)


def release_leftovers(handled: BaseException) -> None:
    """Drops garbage, and the locals that our failed calls have left in tracebacks: those of the exceptions
    that are being handled, and of the last one that an interactive session has shown."""
    errors, seen = [handled, getattr(sys, "last_value", None)], set()
    for error in errors:
        if not isinstance(error, BaseException) or id(error) in seen:
            continue
        seen.add(id(error))
        errors += error.__context__, error.__cause__
        entry = error.__traceback__
        while entry:
            if entry.tb_frame.f_code.co_filename.startswith(PACKAGE):
                with suppress(RuntimeError):  # it is still running
                    entry.tb_frame.clear()
                    _ = entry.tb_frame.f_locals  # before Python 3.13 it is a copy, which this refreshes
            entry = entry.tb_next
    gc.collect()


def warn(message: str, kind: type[Warning] = DataWarning) -> None:
    """Warns at the line that called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, kind, stacklevel=level)


def warn_of_misuse(message: str) -> None:
    warn(message, MisuseWarning)
