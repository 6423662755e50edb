"""Arrow's C data interface, against pyarrow."""

import ctypes
import gc
from threading import Thread

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isthmus

from .test_placed import hits

pa = pytest.importorskip("pyarrow")


class Only:
    """A producer with one method of the interface."""

    def __new__(cls, source, method):
        return type("Producer", (), {method: lambda _, schema=None: getattr(source, method)(schema)})()


def plain(value):
    """An item of ours, as pyarrow's to_pylist would give it."""
    if isinstance(value, np.void):
        return {name: plain(value[name]) for name in value.dtype.names}
    if isinstance(value, np.ndarray):
        return [plain(each) for each in value]
    return value.decode() if isinstance(value, bytes) else value.item()


def values_address(array):
    return array.buffers()[-1].address


def kinds_and_values():
    texts = st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=16)
    leaves = st.sampled_from(
        [
            (pa.bool_(), st.booleans()),
            (pa.int8(), st.integers(-128, 127)),
            (pa.uint64(), st.integers(0, 2**64 - 1)),
            (pa.float32(), st.floats(width=32, allow_nan=False)),
            (pa.string(), texts),
            (pa.large_string(), texts),
            (pa.string_view(), texts),
        ]
    )

    def listed(pair, size):
        return pa.list_(pair[0], size), st.lists(pair[1], min_size=size, max_size=size)

    def record(pairs):
        named = dict(zip(["a", "é x", "b.c"], pairs, strict=False))
        kind = pa.struct({name: pair[0] for name, pair in named.items()})
        return kind, st.fixed_dictionaries({name: pair[1] for name, pair in named.items()})

    def records(fields):
        return st.lists(fields | st.builds(listed, fields, st.integers(1, 3)), min_size=1, max_size=3).map(
            record
        )

    return records(leaves | records(leaves))


def sliced_chunks(data, kind, values):
    lists = data.draw(st.lists(st.lists(values, max_size=11), max_size=3))
    return pa.chunked_array([pa.array(each, kind)[data.draw(st.integers(0, 3)) :] for each in lists], kind)


@settings(max_examples=settings().max_examples // 3)
@given(st.data())
def test_any_records_go_in_and_come_out(data):
    chunks = sliced_chunks(data, *data.draw(kinds_and_values()))
    for container in isthmus.Table(chunks), isthmus.Array(chunks):
        assert plain(container[:]) == chunks.to_pylist()
        for exported in pa.array(container), pa.table(Only(container, "__arrow_c_stream__")):
            exported.validate(full=True)
            assert exported.to_pylist() == chunks.to_pylist()
        assert pa.schema(container) == exported.schema


@given(st.data(), st.sampled_from([pa.list_, pa.large_list]))
def test_any_lists_go_in_and_come_out(data, list_of):
    kind, values = data.draw(kinds_and_values() | st.just((pa.int16(), st.integers(0, 9))))
    chunks = sliced_chunks(data, list_of(kind), st.lists(values, max_size=2))
    rows = isthmus.Jagged(chunks)
    assert [plain(row) for row in rows] == chunks.to_pylist()
    exported = pa.array(rows)
    exported.validate(full=True)
    assert pa.types.is_large_list(exported.type) and exported.to_pylist() == chunks.to_pylist()


def test_a_column_with_an_empty_name_is_refused():
    with pytest.raises(isthmus.ArgumentError, match="values has a column whose name is empty"):
        isthmus.Table(pa.table({"": [0], "a": [1]}))


# Exports


def test_numbers_are_exported_where_they_lie():
    table, points = isthmus.Table(hits(9)), isthmus.Array(np.ones((4, 2, 3)))
    exported = pa.table(table)
    assert exported.schema.types == [pa.float64(), pa.list_(pa.float32(), 3), pa.int32()]
    for name in table.columns:
        assert values_address(exported[name].chunk(0)) == table[name].view().address
        assert values_address(pa.array(table[name])) == table[name].view().address
    assert values_address(pa.array(points)) == points.view().address
    rows = isthmus.Jagged([[1.0, 2.0], [], [3.0]])
    _, offsets, _, values = pa.array(rows).buffers()
    assert (offsets.address, values.address) == (rows.offsets.ctypes.data, rows.values.ctypes.data)


def test_data_on_a_device_is_exported_from_the_host(gpu):
    table = isthmus.Table(hits(3), preferred_device=gpu)
    table["cell"] = isthmus.view(np.int32([4, 5, 6])).copy(gpu)
    assert pa.table(table)["cell"].to_pylist() == [4, 5, 6]
    assert pa.array(isthmus.Jagged([[1], [], [2, 3]], device=gpu)).to_pylist() == [[1], [], [2, 3]]


def test_an_export_refuses_a_resize_outlives_its_owner_and_returns_the_memory():
    resource = isthmus.Resource("stats(host)")
    table = isthmus.Table({"x": [1.5, 2.5], "tag": ["a", "bc"]}, resource=resource)
    for export in pa.table, lambda it: it.__arrow_c_array__(), lambda it: it.__arrow_c_stream__():
        exported = export(table)
        with pytest.raises(isthmus.ArgumentError, match="export"):
            table.resize(9)
        del exported
        table.resize(2)
    exported = pa.table(table)
    del table
    assert resource.stats().live_bytes > 0
    assert exported.to_pydict() == {"x": [1.5, 2.5], "tag": ["a", "bc"]}
    del exported
    assert resource.stats().live_bytes == 0


class ArrowArray(ctypes.Structure):
    _fields_ = (
        ("counts", ctypes.c_int64 * 5),
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
        ("children", ctypes.POINTER(ctypes.c_void_p)),
        ("dictionary", ctypes.c_void_p),
        ("release", ctypes.c_void_p),
        ("private_data", ctypes.c_void_p),
    )


def test_a_child_is_moved_out_and_released_on_another_thread_without_the_gil():
    table = isthmus.Table({"x": [1.5, 2.5], "tag": ["a", "bc"]})
    capsule = table.__arrow_c_array__()[1]
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    parent = ArrowArray.from_address(
        pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_array")
    )
    child = ArrowArray.from_address(parent.children[1])
    moved, child.release = ArrowArray.from_buffer_copy(child), None
    del capsule, parent, child
    gc.collect()
    assert ctypes.string_at(moved.buffers[2], 3) == b"abc"
    with pytest.raises(isthmus.ArgumentError, match="export"):
        table.resize(9)
    thread = Thread(target=ctypes.CFUNCTYPE(None, ctypes.c_void_p)(moved.release), args=[ctypes.byref(moved)])
    thread.start()
    thread.join()
    assert moved.release is None
    table.resize(9)


def test_a_text_ends_at_a_nul_and_must_be_utf8():
    assert pa.array(isthmus.Array(np.array([b"a\0b", b"xyz"]))).to_pylist() == ["a", "xyz"]
    with pytest.raises(isthmus.DataError, match=r"text 2 of values\['tag'\] is .* not UTF-8"):
        pa.table(isthmus.Table({"tag": [b"ok", b"", b"\xc3", b"\xa9"]}))


def test_polars_takes_and_gives_tables_and_lists():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"x": [1.5, 2.5], "tag": ["a", "longer than a view holds"], "ok": [True, False]})
    assert polars.DataFrame(isthmus.Table(frame)).equals(frame)
    assert polars.Series(isthmus.Jagged(polars.Series([[1], [], [2, 3]]))).to_list() == [[1], [], [2, 3]]


# Imports


def test_a_view_shares_a_slice_and_gives_the_memory_back():
    gc.collect()
    before = pa.total_allocated_bytes()
    points = pa.array([[k, k, k] for k in range(5)], pa.list_(pa.float64(), 3))
    address, view = values_address(points), isthmus.view(points[2:])
    del points
    assert (view.address, view.shape, view.writable) == (address + 48, (3, 3), False)
    assert np.asarray(view)[:, 0].tolist() == [2, 3, 4] and pa.total_allocated_bytes() > before
    del view
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize("chunks", [[[1.0, None]], [[True]], [["a"]], [[1], [2]]])
def test_a_view_is_never_a_copy(chunks):
    with pytest.raises(isthmus.ArgumentError, match="could only be copied"):
        isthmus.view(pa.chunked_array(chunks))


@pytest.mark.parametrize("kind", [pa.list_(pa.float32(), 3), pa.list_(pa.float64())])
def test_lists_of_three_serve_as_points(kind):
    mesh = isthmus.Mesh([[0, 0, 0], [4, 0, 0], [0, 4, 0]], [[0, 1, 2]])
    starts = pa.array([[1, 1, 1], [9, 9, 1]], kind)
    assert mesh.intersects(starts, [1, 1, -1]).tolist() == [True, False]


def test_nulls_become_nan_or_empty_texts():
    columns = {
        "x": pa.array([1.5, None]),
        "at": pa.array([[1, 2], None], pa.list_(pa.float32(), 2)),
        "in": pa.array([{"t": "a"}, None]),
        "view": pa.array(["longer than a view holds", None], pa.string_view()),
        "rock": pa.array(["shale", None]).dictionary_encode(),
        "nothing": pa.nulls(2),
    }
    table = isthmus.Table(pa.table(columns).to_reader())
    assert plain(table[0])["rock"] == "shale" and table["x"][0] == 1.5
    row = table[1]
    assert np.isnan([row["x"], *row["at"], row["nothing"]]).all()
    assert row["in"]["t"] == row["view"] == row["rock"] == b""


@pytest.mark.parametrize(
    ("chunks", "words"),
    [
        ([[1, 2], [3, None]], r"values\['c'\] has a null in row 3"),
        ([[[1, 2]], [[3, 4], [5, None]]], r"values\['c'\] has a null in row 2"),
        ([[{"ok": True}, None]], r"values\['c'\]\['ok'\] has a null in row 1"),
        ([[[1], [2, 3]]], "another size in row 1; only a Jagged"),
        ([[[1]], [[2, 3]]], "several sizes; only a Jagged"),
        ([["a\0"]], "ends in a NUL"),
        ([np.array([1], "M8[s]")], r"values\['c'\] holds dates or times"),
    ],
)
def test_what_a_table_cannot_hold_is_named(chunks, words):
    with pytest.raises(isthmus.Error, match=words):
        isthmus.Table(pa.table({"c": pa.chunked_array(chunks)}))


def test_what_a_jagged_vector_cannot_hold_is_named():
    with pytest.raises(isthmus.DataError, match="rows has a null in row 1"):
        isthmus.Jagged(pa.array([[1.0], None]))
    with pytest.raises(isthmus.DataError, match="rows has a null in row 2"):
        isthmus.Jagged(Only(pa.array([[9], [1, 2], [], [None]])[1:], "__arrow_c_array__"))
    with pytest.raises(isthmus.ArgumentTypeError, match="array of lists"):
        isthmus.Jagged(pa.array([1]))


def test_rows_of_records_may_differ_in_the_width_of_their_texts():
    rows = [[{"tags": ["a", "b"]}], [{"tags": ["longer", "c"]}]]
    chunks = pa.chunked_array([[row] for row in rows])
    arrays = [isthmus.Array(pa.array(row))[:] for row in rows]
    assert (
        pa.array(isthmus.Jagged(chunks)).to_pylist() == pa.array(isthmus.Jagged(arrays)).to_pylist() == rows
    )


def test_a_failing_stream_gives_its_message():
    def batches():
        yield pa.record_batch({"x": [1]})
        raise OSError("the disk is gone")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    with pytest.raises(isthmus.DataError, match=r"values: its Arrow stream failed: .*the disk is gone"):
        isthmus.Table(reader)


@pytest.mark.parametrize("method", ["__arrow_c_array__", "__arrow_c_stream__"])
def test_a_requested_schema_must_have_as_many_fields(method):
    table = isthmus.Table({"a": np.arange(3), "b": np.ones(3)})
    with pytest.raises(isthmus.ArgumentError, match="schema has 1 fields, but the data has 2"):
        getattr(table, method)(pa.schema({"a": pa.int64()}).__arrow_c_schema__())
    narrow = pa.schema({"a": pa.int32(), "b": pa.float32()})
    assert pa.table(Only(table, method), schema=narrow).to_pydict() == {"a": [0, 1, 2], "b": [1, 1, 1]}
