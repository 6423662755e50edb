"""Giving data to Arrow's consumers, on the host. Only what Arrow lays out otherwise is copied."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import ArgumentError, ArgumentTypeError, DataError
from ._layout import DType, NumPyArray, as_dense
from ._view import View

NUMBERS = {
    letter: np.dtype(code)
    for letter, code in zip(
        "cCsSiIlLefg", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"], strict=True
    )
}
FORMATS = {dtype: letter for letter, dtype in NUMBERS.items()} | {np.dtype(np.bool_): "b"}
MAX_SMALL_OFFSET = 2**31 - 1


class Schema(NamedTuple):
    format: str
    name: str
    children: list["Schema"]


class Node(NamedTuple):
    """An array with no nulls."""

    length: int
    addresses: tuple[int, ...]
    children: list["Node"]
    source: _core.Handle | None
    copies: _core.Handle | None = None


def schema_of(entry: DType, count: int, name: str = "") -> Schema:
    """The count decides whether texts need offsets of 64 bits."""
    if entry.shape:
        size, inner = entry.shape[0], np.dtype((entry.base, entry.shape[1:]))
        return Schema(f"+w:{size}", name, [schema_of(inner, count * size, "item")])
    if entry.names:
        return Schema("+s", name, [schema_of(entry[key], count, key) for key in entry.names])
    if entry.kind == "S":
        return Schema("U" if count * entry.itemsize > MAX_SMALL_OFFSET else "u", name, [])
    if entry not in FORMATS:
        raise ArgumentTypeError(f"{name or 'an item'} is {entry}, for which Arrow has no type")
    return Schema(FORMATS[entry], name, [])


def text_buffers(texts: NumPyArray, name: str) -> tuple[NumPyArray, NumPyArray]:
    """The offsets and the bytes. A text ends at its first NUL, as in C."""
    cells = as_dense(texts).view(np.uint8).reshape(len(texts), texts.itemsize)
    is_text = np.logical_and.accumulate(cells != 0, axis=1)
    offsets: NumPyArray = np.zeros(len(texts) + 1, np.int64 if texts.nbytes > MAX_SMALL_OFFSET else np.int32)
    offsets[1:] = is_text.sum(axis=1).cumsum()
    data = cells[is_text]
    if data.size and data.max() > 127:
        try:  # with NULs between them, no character can span two texts
            np.insert(data, offsets[1:], 0).tobytes().decode()
        except UnicodeDecodeError as error:
            row = np.searchsorted(offsets + np.arange(len(offsets)), error.start, "right") - 1
            raise DataError(f"text {row} of {name} is {bytes(texts[row])!r}, which is not UTF-8") from None
    return offsets, data


def node_of_buffers(
    length: int, buffers: tuple[NumPyArray, ...], children: list[Node], source: _core.Handle
) -> Node:
    """A buffer in the source's memory is read-only, and needs no Python object to keep it."""
    copies = [buffer for buffer in buffers if buffer.flags.writeable]
    addresses = tuple(buffer.ctypes.data for buffer in buffers)
    return Node(length, addresses, children, source, _core.keep(copies) if copies else None)


def node_of_array(array: NumPyArray, source: _core.Handle, name: str) -> Node:
    if array.ndim > 1:
        items = array.reshape(prod(array.shape[:2]), *array.shape[2:])
        return Node(len(array), (), [node_of_array(items, source, name)], source)
    if array.dtype.names:
        fields = [node_of_array(array[key], source, f"{name}[{key!r}]") for key in array.dtype.names]
        return Node(len(array), (), fields, source)
    if array.dtype.kind == "S":
        return node_of_buffers(len(array), text_buffers(array, name), [], source)
    values = np.packbits(array, bitorder="little") if array.dtype.kind == "b" else as_dense(array)
    return node_of_buffers(len(array), (values,), [], source)


def host_array(view: View) -> NumPyArray:
    """It is writable only if it is a copy."""
    array = view._to_host()
    if view.memory != "device":
        array.flags.writeable = False
    return array


def node_of(view: View, name: str) -> Node:
    return node_of_array(host_array(view), view._owner, name)


class ArrowExporter:
    """Arrow's PyCapsule interface. The consumer casts to the types that it requested."""

    def _arrow_schema(self) -> Schema:
        raise NotImplementedError

    def _arrow_node(self) -> Node:
        raise NotImplementedError

    def _arrow_schema_for(self, requested_schema: object) -> Schema:
        """A request may change how fields are stored, but not how many there are."""
        own = self._arrow_schema()
        if requested_schema is not None:
            form, _, fields, _ = _core.arrow_import_schema(requested_schema)
            if form == own.format == "+s" and len(fields) != len(own.children):
                raise ArgumentError(
                    f"the requested schema has {len(fields)} fields, but the data has {len(own.children)}"
                )
        return own

    def __arrow_c_schema__(self) -> Any:
        return _core.arrow_export_schema(self._arrow_schema())

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        schema = self._arrow_schema_for(requested_schema)
        return _core.arrow_export_schema(schema), _core.arrow_export_array(self._arrow_node())

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return _core.arrow_export_stream(self._arrow_schema_for(requested_schema), self._arrow_node())
