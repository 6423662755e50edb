"""Documents: named arrays, tables, images, jagged vectors and params in one .npz file.

The format has only flat arrays and no jagged vectors, so the name of an item's type says the rest. An array
of up to four axes has items that are arrays, as an Array does. Any other has items of a record that is named
for its shape. A jagged vector is its items, and an entry of offsets beside them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _forms
from ._arguments import FilePath, as_path, as_text, kind_of
from ._arrays import Array, Contents, Rows, Table, array_options
from ._arrow_import import is_arrow
from ._devices import CPU, DeviceLike
from ._errors import ArgumentError, ArgumentTypeError, DataError, warn
from ._image import Image
from ._jagged import Jagged
from ._layout import DType
from ._operands import whole_of
from ._params import Params
from ._placed import Part
from ._resources import ResourceLike
from ._types import MAX_FIELD_RANK, as_dtype, describe, dtype_of, record, type_of, words_for
from ._values import as_view, columns_of
from ._view import HOST

OFFSETS_SUFFIX, OFFSET_RECORD = ".offsets", "jagged_offset"
SHAPED_RECORD = re.compile(r"shape\(((?:\d+,)*\d+)?\)")


def fits_an_array(shape: tuple[int, ...], dtype: DType) -> bool:
    """The length of a text is an axis of its item."""
    return 0 < len(shape) <= 1 + MAX_FIELD_RANK - (dtype.kind == "S") and 0 not in shape[1:]


# Saving


def array_of_records(title: str, values: Any, dtype: DType) -> _core.Handle:
    return Array({"values": values}, record(title, [("values", dtype)]))._array


def container_of(values: Any, name: str) -> _core.Handle:
    if isinstance(values, Part) and values._axes()[1:]:
        whole = whole_of(values)
        values = Image(values, whole.spacing, whole.origin)
    if isinstance(values, Params):
        return values._handle
    if isinstance(values, Array | Table | Image):
        return values._image if isinstance(values, Image) else values._array
    if hasattr(values, "columns") and any(getattr(getattr(values, "index", None), "names", ())):
        values = values.reset_index(allow_duplicates=True)  # a DataFrame's named index is data
    if not is_arrow(values) and not columns_of(values, name):
        values = as_view(values, name)
        if not fits_an_array(values.shape, values.dtype):
            title = f"shape({','.join(map(str, values.shape))})"
            return array_of_records(title, values._to_host().ravel(), dtype_of(type_of(values.dtype, name)))
    contents = Contents(values, None, 1, name)
    kind = Table if contents.columns else Array
    return kind.__new__(kind)._fill(contents, contents.options(None, None, None))._array


def save(path: FilePath, entries: Mapping[str, Any]) -> None:
    """Writes a document, which numpy.load also opens. The file is replaced in one step.

    An entry is an Array, a Table, an Image, a Part, a Jagged, Params, any array, or columns such as a
    DataFrame's. Each keeps its shape, its type and its preferred device.
    """
    encoded = as_path(path)
    if not isinstance(entries, Mapping):
        raise ArgumentTypeError(
            f"entries must map names to data, as in {{'hits': hits}}, not be {kind_of(entries)}"
        )
    containers = []
    for key, values in entries.items():
        name = f"entries[{as_text(key, 'each key of entries')!r}]"
        if not isinstance(values, Jagged):
            containers.append((key, container_of(values, name)))
            continue
        if key + OFFSETS_SUFFIX in entries:
            raise ArgumentError(f"{name} is jagged, and needs the name {key + OFFSETS_SUFFIX!r} for itself")
        containers.append((key, container_of(values._items, name)))
        offsets = array_of_records(OFFSET_RECORD, values._host_offsets, np.dtype(np.int64))
        containers.append((key + OFFSETS_SUFFIX, offsets))
    _core.document_save(encoded, containers)


# Loading


class EntryKind(IntEnum):
    """Of ist_document_entry_kind, and then this package's own."""

    UNSUPPORTED = 0
    ARRAY = 1
    TABLE = 2
    IMAGE = 3
    PARAMS = 4
    JAGGED = -1


class Entry(NamedTuple):
    kind: EntryKind
    axes: tuple[int, ...]  # those that count its items, or a jagged vector's rows
    item: Any  # its type's Handle, unless it is unsupported
    obstacle: str | None
    field: str | None = None  # the one that has the values, if the record is only there to hold them

    @property
    def dtype(self) -> DType:
        return dtype_of(self.item) if self.field is None else dtype_of(self.item)[self.field]

    def __str__(self) -> str:
        if self.kind == EntryKind.UNSUPPORTED:
            return f"unsupported: {self.obstacle}"
        if self.kind == EntryKind.PARAMS:
            return f"Params {describe(self.item).name!r}"
        if self.kind == EntryKind.JAGGED:
            return f"Jagged, {self.axes[0]} rows of {words_for(self.dtype)}"
        return f"{self.kind.name.title()} {self.axes + self.dtype.shape} of {words_for(self.dtype.base)}"


def with_shape(entry: Entry, is_plain: bool) -> Entry:
    """Sees through the records that hold an array of any shape, and NumPy's byte strings."""
    if entry.kind != EntryKind.ARRAY:
        return entry
    fields = entry.dtype.names
    if is_plain and fields == ("items",) and entry.dtype["items"].kind == "S":
        return entry._replace(field="items")
    if fields == ("values",) and (match := SHAPED_RECORD.fullmatch(describe(entry.item).name)):
        axes = tuple(map(int, re.findall(r"\d+", match[0])))
        return entry._replace(axes=axes, field="values") if prod(axes) == entry.axes[0] else entry
    return entry


def read_entries(document: _core.Handle) -> dict[str, Entry]:
    version, found = _core.document_describe(document)
    entries = {
        name: with_shape(Entry(EntryKind(kind), tuple(axes), item, obstacle), is_plain=version == 0)
        for name, kind, axes, item, obstacle in found
    }
    for name, items in list(entries.items()):
        offsets = entries.get(name + OFFSETS_SUFFIX)
        is_pair = offsets and items.kind == offsets.kind == EntryKind.ARRAY and name in entries
        if offsets and is_pair and describe(offsets.item).name == OFFSET_RECORD and not items.field:
            entries[name] = items._replace(kind=EntryKind.JAGGED, axes=(offsets.axes[0] - 1,))
            del entries[name + OFFSETS_SUFFIX]
    return entries


def wanted_type(entry: Entry, dtype: DTypeLike | None) -> _core.Handle:
    if dtype is None:
        return entry.item  # type: ignore[no-any-return]
    wanted = as_dtype(dtype)
    if entry.dtype.shape and not wanted.shape:
        wanted = np.dtype((wanted, entry.dtype.shape))
    return type_of(wanted if entry.field is None else np.dtype([(entry.field, wanted)]))


def alias_pairs(aliases: Mapping[str, str | Iterable[str]]) -> list[bytes]:
    if not isinstance(aliases, Mapping):
        raise ArgumentTypeError(f"aliases must map fields to their stored names, not be {kind_of(aliases)}")
    pairs: list[str] = []
    for path, stored in aliases.items():
        for name in stored if isinstance(stored, Iterable) and not isinstance(stored, str) else [stored]:
            pairs += as_text(path, "each key of aliases"), as_text(name, f"aliases[{path!r}]")
    return [text.encode() for text in pairs]


def default_item(item: _core.Handle, defaults: Mapping[str, Any]) -> Any:
    """An array of one item, which is blank but for the defaults."""
    if not isinstance(defaults, Mapping):
        raise ArgumentTypeError(f"defaults must map fields to values, not be {kind_of(defaults)}")
    one = Array.__new__(Array)._create(item, 1, array_options(CPU, None, None, is_filled=False))
    for path, value in defaults.items():
        try:
            Part(one, path)._assign(value, f"defaults[{path!r}]")
        except KeyError:
            raise ArgumentError(f"defaults has {path!r}, which is no field of dtype") from None
    return one[:]


class Document(Mapping[str, Any]):
    """An open .npz file, as isthmus.load gives it. Each look-up reads that entry, and gives a new copy.

    What was loaded outlives it. A later save to its path does not change it.
    """

    def __init__(self, path: FilePath) -> None:
        handle = _core.document_open(as_path(path))
        self._handle: _core.Handle | None = handle
        self._path, self._entries = os.path.abspath(os.fsdecode(path)), read_entries(handle)

    def _open_handle(self) -> _core.Handle:
        if (handle := self._handle) is None:
            raise ArgumentError(f"the document {self._path} is closed")
        return handle

    def close(self) -> None:
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def verify(self) -> None:
        """Reads the whole file, and raises DataError if it is damaged. A load checks only what it reads."""
        _core.document_verify(self._open_handle())

    def __getitem__(self, name: str) -> Any:
        return self.load(name)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    __eq__ = object.__eq__  # a Mapping would load every entry
    __hash__ = object.__hash__

    def load(
        self,
        name: str,
        dtype: DTypeLike | None = None,
        *,
        aliases: Mapping[str, str | Iterable[str]] | None = None,
        defaults: Mapping[str, Any] | None = None,
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> Any:
        """One entry, as another type or for another device than it was saved with.

        The fields of `dtype` match the stored ones by name, and may be wider. `aliases` maps a field to the
        names that it had before, and `defaults` gives the values of fields that the file lacks.
        """
        if name not in self._entries:
            raise KeyError(
                f"{self._path} has no entry {name!r}; it has {', '.join(map(repr, self)) or 'none'}"
            )
        entry, handle = self._entries[name], self._open_handle()
        if entry.kind == EntryKind.UNSUPPORTED:
            raise DataError(f"{self._path}: entry {name!r} cannot be loaded: {entry.obstacle}")
        if entry.kind == EntryKind.PARAMS:
            if any(
                each is not None for each in (dtype, aliases, defaults, preferred_device, label, resource)
            ):
                raise ArgumentError(f"{name!r} is params, which load only as they are, and on the host")
            params = _core.document_load_params(handle, name, HOST.default_resource())
            return Params.__new__(Params)._adopt(params, entry.item)
        options = array_options(preferred_device, name if label is None else label, resource, is_filled=True)
        item, pairs = wanted_type(entry, dtype), alias_pairs({} if aliases is None else aliases)
        blank = None if defaults is None else default_item(item, defaults)
        is_reshaped = entry.kind == EntryKind.ARRAY and (entry.field is not None or len(entry.axes) != 1)
        placement: _forms.ArrayOptions = options
        if is_reshaped:
            placement = array_options(CPU, None, None, is_filled=True)
        elif preferred_device is None and resource is None:
            placement = None, *options[1:]
        address = 0 if blank is None else blank.ctypes.data
        loaded = _core.document_load(
            handle, name, entry.kind == EntryKind.IMAGE, item, pairs, address, placement
        )
        if entry.field is None:
            warn_of_blanks(name, entry.dtype, dtype_of(item), pairs, defaults or {})
        if entry.kind == EntryKind.IMAGE:
            return Image.__new__(Image)._adopt_image(loaded, options[1])
        kind = Table if entry.kind == EntryKind.TABLE else Array
        array = kind.__new__(kind)._adopt(loaded, options[1])
        if entry.kind == EntryKind.JAGGED:
            return self._jagged(name, array, resource)
        return reshaped(array, entry, options) if is_reshaped else array

    def _jagged(self, name: str, items: Rows, resource: ResourceLike | None) -> Jagged:
        options = array_options(CPU, None, None, is_filled=True)
        loaded = _core.document_load(self._open_handle(), name + OFFSETS_SUFFIX, False, None, [], 0, options)
        offsets = Array.__new__(Array)._adopt(loaded, None)["values"]
        return Jagged.from_offsets(offsets, items, resource=resource)

    def __repr__(self) -> str:
        head = f"<isthmus.Document {self._path!r}" + (", closed" if self._handle is None else "")
        return head + "".join(f"\n  {name!r}: {entry}" for name, entry in self._entries.items()) + ">"

    def __reduce__(self) -> tuple[type[Document], tuple[str]]:
        """The copy opens the path again."""
        return Document, (self._path,)


def warn_of_blanks(
    name: str, stored: DType, wanted: DType, aliases: list[bytes], defaults: Mapping[str, Any]
) -> None:
    """A misspelt field would otherwise be zeros, and nothing would say so."""
    names = stored.names or ()
    renamed = [
        new.decode() for new, old in zip(aliases[::2], aliases[1::2], strict=True) if old.decode() in names
    ]
    known = {*names, *renamed, *defaults, *(re.split(r"[.\[]", path)[0] for path in defaults)}
    if blanks := [field for field in wanted.names or () if field not in known]:
        warn(f"{name!r} lacks {', '.join(blanks)}, left blank for want of aliases or defaults")


def reshaped(flat: Rows, entry: Entry, options: _forms.ArrayOptions) -> Any:
    """An Array, or a NumPy array if no Array has the shape."""
    items = np.asarray(flat if entry.field is None else flat[entry.field])
    values = items.reshape(entry.axes + items.shape[1:])
    if not fits_an_array(values.shape, values.dtype):
        return values.copy()
    return Array.__new__(Array)._fill(Contents(values, None, 1), options)


def load(path: FilePath) -> Document:
    """Opens a document, or a file of numpy.savez, as a read-only mapping. No entry is read yet.

    Mesh.load, Image.load and Table.load read the other formats.
    """
    return Document(path)
