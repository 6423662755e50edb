"""Source text, compiled for a device."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arguments import FilePath, as_dict, as_path, as_text, index_of_choice, kind_of
from ._declarations import Declarations, c_name_of
from ._devices import Device, DeviceLike, device_or_cpu
from ._errors import ArgumentError, ArgumentTypeError, DataError, Error
from ._kernel import Kernel
from ._layout import DType
from ._types import as_dtype

Language = Literal["portable", "cuda"]  # by ist_language
RECORDS_FILE = "isthmus_records"
FILE_NAME = re.compile(r"[\w./-]+\.(c|cu|cl|h)")


def listed(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        raise ArgumentTypeError(f"{name} must be a list, not {kind_of(values)}")
    return list(values)


def by_name(values: Any, name: str) -> dict[str, Any]:
    return {as_text(key, f"each key of {name}"): value for key, value in as_dict(values, name).items()}


def encoded(texts: Any, name: str) -> list[bytes]:
    return [as_text(text, f"each of {name}").encode() for text in listed(texts, name)]


def substitution(name: str, value: Any, declarations: Declarations) -> tuple[str, str, Any]:
    """The code in the middle is the struct module's for the value's type."""
    subject = f"defines[{name!r}]"
    if isinstance(value, str):
        return name, "s", as_text(value, subject)
    if isinstance(value, int | np.integer | np.bool_):
        if not -(2**63) <= int(value) < 2**64:
            raise DataError(f"{subject} is {value}, which 64 bits cannot hold")
        return name, "Q" if isinstance(value, np.unsignedinteger) or int(value) >= 2**63 else "q", int(value)
    if isinstance(value, float | np.float32):
        return name, "d" if isinstance(value, float) else "f", float(value)
    if isinstance(value, np.dtype | type):
        return name, "s", c_name_of(as_dtype(value, subject), subject, declarations)
    raise ArgumentTypeError(
        f"{subject} must be a number, a dtype or a string of tokens, not {kind_of(value)}"
    )


def declare(records: Any) -> Declarations:
    declarations = Declarations()
    if isinstance(records, Mapping):
        for name, dtype in by_name(records, "records").items():
            declarations.add(as_dtype(dtype, f"records[{name!r}]"), name, f"records[{name!r}]")
        return declarations
    for k, dtype in enumerate([records] if isinstance(records, np.dtype) else listed(records, "records")):
        declarations.add(as_dtype(dtype, f"records[{k}]"), None, f"records[{k}]")
    return declarations


class Module(Mapping[str, Kernel]):
    """Compiles kernels for a device, or finds them in the cache, and maps their names to them.

    - `records` are declared before the source: dtypes from isthmus.record, or a dict of any by name.
    - `defines` are macros: numbers, dtypes, or strings of tokens.
    - `headers` are texts that the source may include by name, beside the files in `include_folders`.
    - `language="cuda"` takes CUDA C++, whose __global__ functions `kernels` must name.
    - `debug` turns on the bounds checks, and `name` is the source's in messages.
    """

    def __init__(
        self,
        source: str,
        device: DeviceLike = "auto",
        *,
        records: DType | Iterable[DType] | Mapping[str, DTypeLike] = (),
        defines: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        include_folders: Iterable[FilePath] = (),
        language: Language = "portable",
        kernels: Iterable[str] = (),
        debug: bool = False,
        name: str | None = None,
        host_flags: Iterable[str] = (),
        cuda_flags: Iterable[str] = (),
    ) -> None:
        if isinstance(source, os.PathLike) or (isinstance(source, str) and FILE_NAME.fullmatch(source)):
            raise ArgumentError(f"source must be the text itself: pass Path({str(source)!r}).read_text()")
        self._source, declarations = as_text(source, "source"), declare(records)
        form = index_of_choice(language, get_args(Language), "language")
        functions = encoded(kernels, "kernels")
        if functions and language != "cuda":
            raise ArgumentError("kernels is only for language='cuda'; a portable source lists its own")
        suffix = ".cu" if language == "cuda" else ".c"
        self._name = main = f"kernel{suffix}" if name is None else as_text(name, "name")
        macros = [substitution(*pair, declarations) for pair in by_name(defines, "defines").items()]
        self._records, self._declared = declarations.dtypes, declarations.text()
        texts = {key: as_text(text, f"headers[{key!r}]") for key, text in by_name(headers, "headers").items()}
        if self.declarations:  # the source is included after them, and so keeps its lines' numbers
            if main in texts:
                raise ArgumentError(f"headers has {main!r}, which is the source's name")
            texts[main] = source
            source, main = f'{self.declarations}#include "{main}"\n', RECORDS_FILE + suffix
        self._request = (
            source,
            main,
            form,
            bool(debug),
            macros,
            [text.encode() for pair in texts.items() for text in pair],
            [
                os.path.abspath(as_path(each, "include_folders"))
                for each in listed(include_folders, "include_folders")
            ],
            functions,
            encoded(host_flags, "host_flags"),
            encoded(cuda_flags, "cuda_flags"),
        )
        self._compile(Device(device))

    def _compile(self, device: Device) -> None:
        try:
            handles = _core.module_compile(device._handle, *self._request)
        except Error as error:
            error.args = (str(error).replace(f"compile {self._request[1]}", f"compile {self._name}", 1),)
            if isinstance(error, DataError):
                if found := re.search(r"ist_(?:const_)?span_of_(\w+)", str(error)):
                    error.args = (f"{error} (if {found[1]} is a record, name its dtype in records=)",)
                error.add_note(_core.compile_log())
            raise
        self._device, self._log = device, _core.compile_log()
        self._kernels = {kernel.name: kernel for kernel in (Kernel._of(self, handle) for handle in handles)}

    @property
    def device(self) -> Device:
        return self._device

    @property
    def source(self) -> str:
        return self._source

    @property
    def log(self) -> str:
        """The compiler's warnings."""
        return self._log

    @property
    def records(self) -> dict[str, DType]:
        """The records that were given, by name, as kernels lay them out."""
        return dict(self._records)

    @property
    def declarations(self) -> str:
        """The C text that declares them."""
        return self._declared

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            raise KeyError(f"{self._name} has no kernel {name!r}; it has {', '.join(self) or 'none'}")
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<isthmus.Module {self._name!r} on {self._device}: {', '.join(self) or 'no kernels'}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}, "_device": self._device.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """It is compiled again, and for the CPU if this machine lacks the device."""
        vars(self).update(state)
        self._compile(device_or_cpu(state["_device"]))
