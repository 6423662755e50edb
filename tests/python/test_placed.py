"""Placed arrays, tables, images and jagged vectors."""

import copy
import gc
import io
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

import isthmus

from .doubles import OnlyDLPack, address_of, late, upload

HIT = isthmus.record("hit", [("energy", "f8"), ("position", "f4", 3), ("cell", "i4")])
PLAIN = st.sampled_from(["?", "i1", "u2", ">i4", "u8", "f4", ">f8", "S1", "S5"]).map(np.dtype)


def fields_of(kinds):
    shapes = st.sampled_from([(), (), (1,), (3,), (2, 2)])
    fields = st.lists(st.tuples(kinds, shapes), min_size=1, max_size=4)
    names = ["a", "é x", "a.b", "z:[0]"]
    return fields.map(
        lambda each: np.dtype([(name, *field) for name, field in zip(names, each, strict=False)])
    )


RECORDS = fields_of(PLAIN | fields_of(PLAIN))


def hits(count):
    rows = np.zeros(count, HIT)
    rows["energy"], rows["position"], rows["cell"] = (
        np.arange(count) / 2,
        np.arange(3 * count).reshape(-1, 3),
        7,
    )
    return rows


def assert_same_values(ours, theirs):
    assert ours.shape == theirs.shape and ours.dtype.names == theirs.dtype.names
    for name in theirs.dtype.names or ():
        assert_same_values(ours[name], theirs[name])
    if not theirs.dtype.names:
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("kind", [isthmus.Array, isthmus.Table, isthmus.Image])
@given(data=st.data())
def test_any_records_come_back_whole(device, kind, data):
    shape = (2, 1, 3) if kind is isthmus.Image else data.draw(st.sampled_from([0, 1, 5]))
    values = data.draw(nps.arrays(RECORDS, shape))
    placed = kind(values, preferred_device=device)
    for each in placed, pickle.loads(pickle.dumps(placed)):
        assert each.preferred_device == device and each.shape == values.shape
        assert_same_values(np.asarray(each), values)
        for name in values.dtype.names:
            assert_same_values(np.asarray(each[name]), values[name])


@pytest.mark.parametrize("shape", [(4,), (0,), (4, 1), (0, 3), (4, 3), (2, 2, 2)])
@pytest.mark.parametrize("dtype", ["?", "u1", "f4", "i8", "S2"])
def test_an_array_keeps_its_shape(device, shape, dtype):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    for source in values, np.asfortranarray(values), upload(values, device):
        array = copy.deepcopy(isthmus.Array(source, preferred_device=device))
        np.testing.assert_array_equal(np.asarray(array), values, strict=True)
        array.append(array)
        np.testing.assert_array_equal(array[::-1], np.concatenate([values, values])[::-1], strict=True)


def test_the_image_of_the_design(gpu):
    values = np.arange(24, dtype="f4").reshape(2, 3, 4)
    image = isthmus.Image(values, spacing=(1, 1, 4), origin=(0, 0, 0))
    assert image.location == "host" and image.spacing == (1, 1, 4)
    image.preferred_device = gpu
    assert image.location.device is gpu and image.location.is_preferred and gpu.name in repr(image)
    host = np.asarray(image)
    assert not host.flags.writeable and (host == values).all()
    view = image.view(gpu, writable=True)
    isthmus._core.fill(0, view[0].nbytes, None, view[0].address)
    assert address_of(np.asarray(image)) == address_of(host)
    assert not host[0].any() and (host[1] == values[1]).all()


def test_only_what_is_stale_is_copied(gpu):
    array = isthmus.Array(np.ones(1000), preferred_device=gpu)
    np.asarray(array)
    before = gpu.counters()
    np.asarray(array), array.view(), repr(array), array[3], isthmus.view(array)
    assert gpu.counters() == before
    array[...] = 2
    assert np.asarray(array.view())[0] == 2 and gpu.counters().uploads == before.uploads + 1


def test_values_on_a_device_stay_there(gpu):
    values, column = upload(np.ones((2, 3, 4), "f4"), gpu), upload(np.arange(6), gpu)[::2]
    before = gpu.counters()
    image, table = isthmus.Image(values), isthmus.Table({"a": column, "b": column})
    assert image.location.device is table.location.device is gpu
    assert replace(gpu.counters(), held_bytes=0) == replace(before, held_bytes=0)
    assert np.asarray(table).tolist() == [(0, 0), (2, 2), (4, 4)]


@pytest.mark.parametrize("fill", ["create", "assign", "append", "column"])
def test_a_copy_follows_its_producer(gpu, fill):
    source = OnlyDLPack(late(gpu, isthmus.Stream(gpu)))
    array = isthmus.Array(
        source if fill == "create" else np.ones((8 * (fill == "assign"), 3)), preferred_device=gpu
    )
    if fill == "assign":
        array[...] = source
    elif fill == "append":
        array.append(source)
    elif fill == "column":
        array = isthmus.Table({"x": source})["x"]
    assert np.asarray(array).tolist() == [[0, 0, 0]] * 8


def test_the_array_follows_a_consumers_stream(gpu):
    array, stream = isthmus.Array(np.ones(8), preferred_device=gpu), isthmus.Stream(gpu)
    view = array.view(writable=True, stream=stream)
    isthmus._core.fill(0, view.nbytes, stream._handle, view.address)
    del view
    assert not np.asarray(array).any()


@pytest.mark.parametrize(
    "export",
    [
        np.asarray,
        memoryview,
        isthmus.Array.view,
        lambda array: array["cell"].__dlpack__(),
        lambda array: array["cell"].view(),
    ],
)
def test_a_resize_is_refused_while_a_view_lives(device, export):
    array = isthmus.Array(hits(3), preferred_device=device)
    holder = export(array)
    for change in lambda: array.resize(9), lambda: array.append(hits(1)):
        with pytest.raises(ValueError, match="exported"):
            change()
    del holder
    array.resize(4)
    assert array["energy"][:].tolist() == [0, 0.5, 1, 0]


def test_a_view_outlives_its_owner_and_then_frees_it(device):
    found = isthmus.Device(device)
    gc.collect()
    before = found.counters().held_bytes
    view = isthmus.Table(hits(100), preferred_device=device)["position"].view()
    assert found.counters().held_bytes > before and (np.asarray(view) == hits(100)["position"]).all()
    del view
    assert found.counters().held_bytes == before


@pytest.mark.parametrize(
    ("target", "source"), [(np.s_[::2], np.s_[:4]), (np.s_[2:6], np.s_[1::2]), (..., np.s_[::-1])]
)
def test_an_array_is_assigned_from_a_view_of_itself(device, target, source):
    expected = np.arange(8)
    expected[target] = np.arange(8)[source]
    for side in "cpu", device:
        array = isthmus.Array(np.arange(8), preferred_device=device)
        array[target] = array.view(side)[source]
        assert array[:].tolist() == expected.tolist()


def test_writes_on_the_host_are_shared():
    array = isthmus.Array(np.zeros(4, "u1"))
    io.BytesIO(b"ab").readinto(array)
    np.asarray(array.view(writable=True))[2] = 99
    isthmus.view(OnlyDLPack(array)).__array__()[3] = 100
    assert bytes(array) == b"abcd"


def test_only_one_side_is_written(gpu):
    array = isthmus.Array(np.zeros(4), preferred_device=gpu)
    owner = array.view(writable=True)
    with pytest.raises(ValueError, match="writable export"):
        array.view("cpu", writable=True)
    array[1] = 5
    assert np.asarray(owner).tolist() == [0, 5, 0, 0]


def test_an_absent_or_full_device_gives_way():
    assert "unavailable" in isthmus.Array([1], preferred_device="cuda:77").location
    array = isthmus.Array(np.ones(1000), resource="limit(emu, max=100)")
    assert "full" in array.location and not array.location.is_preferred and np.asarray(array).all()
    assert not hasattr(isthmus.Array([1], preferred_device="emu"), "__cuda_array_interface__")
    with pytest.raises(MemoryError):
        array.view("emu")


def test_a_table_is_read_and_written_by_column_and_row(device):
    table = isthmus.Table(hits(3), preferred_device=device, label="hits")
    table.append({"cell": [1], "energy": [9], "position": [[1, 2, 3]]})
    table.append((8.0, (4, 5, 6), 2))
    table["cell"] = [0, 1, 2, 3, 4]
    table["position[2]"][1:] = -1
    table[0] = (5.0, (6, 7, 8), 9)
    assert table.columns == HIT.names == tuple(dict(table)) and "'hits' (5,)" in repr(table)
    assert table[-1]["energy"] == 8 and table[0]["position"].tolist() == [6, 7, 8]
    assert [row["cell"] for row in table] == [9, 1, 2, 3, 4]
    assert table[np.asarray(table["energy"]) > 6]["position"].tolist() == [[1, 2, -1], [4, 5, -1]]
    with pytest.raises(KeyError, match="energy, position, cell"):
        table["mass"]
    with pytest.raises(ValueError, match=r"choose one, as with \['energy'\]"):
        table.view()


def test_a_data_frame_becomes_a_table():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {"hole": ["Ä-1", None], "depth": pandas.array([1, None], "Int64"), "kept": [True, False]}
    )
    rows = np.asarray(isthmus.Table(frame))
    assert rows["hole"].tolist() == ["Ä-1".encode(), b""] and rows["kept"].tolist() == [True, False]
    np.testing.assert_array_equal(rows["depth"], [1, np.nan])


def test_texts_in_records_become_utf8():
    rows = np.array([("größe", 1)], [("name", "U5"), ("count", "i4")])
    assert isthmus.Table(rows)[0]["name"].decode() == "größe"


@pytest.mark.parametrize(
    ("values", "dtype", "cause"),
    [
        ([1, 300], "u1", r"values\[1\] is 300, which uint8 cannot hold"),
        ([-1], "u8", "cannot hold"),
        ([2.0**63], "i8", "cannot hold"),
        ([1.5], "i4", "no whole number"),
        ([np.nan], "i4", "no whole number"),
        ([1e300], "f4", "float32 cannot hold"),
        (["long"], "S3", "passes 3 bytes"),
        ([2**70], None, "more than 64 bits"),
        ([1j], None, "values is complex128"),
        ([[1], [2, 3]], None, "values is no regular array"),
        (5, None, "at least 1 axes"),
        ({"a": [1], "b": [1, 2]}, None, r"values\['b'\] has the shape \(2,\)"),
        (np.zeros(1, [("energy", "f8")]), HIT, "must have the fields energy, position, cell"),
        (np.ma.array([1, 2], mask=[0, 1]), None, "masked"),
        (np.ma.masked_all(2, HIT), None, r"values\['cell'\] has masked"),
        ([2**53 + 1, 0.5], None, r"values\[0\] is 9007199254740993, which no float64 equals"),
        ([None, -(2**53) - 1], None, r"values\[1\] is -9007199254740993"),
        ([2**63 + 1, -1], None, "no float64 equals"),
        ([1, "a"], None, "holds int, str"),
        ([[1, 2]], ("f4", 3), r"must have the shape \(1, 3\)"),
        (dict.fromkeys(HIT.names, (1, 2, 3)), HIT, r"values\['position'\] must have the shape \(3, 3\)"),
        ({"": [1]}, None, "name is empty"),
        (np.zeros((0, 2**40), "u1"), None, "too large"),
    ],
)
def test_no_value_is_changed_unnoticed(values, dtype, cause):
    with pytest.raises(isthmus.Error, match=cause):
        isthmus.Array(values, dtype)


def test_lists_keep_their_values():
    assert isthmus.Array([2**63 + 1, 1])[:].tolist() == [2**63 + 1, 1]
    assert isthmus.Array([2**60, 0.5, 1e300])[:].tolist() == [2**60, 0.5, 1e300]
    assert isthmus.Array(["a", np.nan])[:].tolist() == [b"a", b""]
    assert isthmus.Array([], ("f4", 3)).shape == (0, 3)
    assert isthmus.Table(dict.fromkeys(HIT.names, ()), HIT).dtype == HIT


def test_a_data_frames_integers_are_not_rounded():
    pandas = pytest.importorskip("pandas")
    with pytest.raises(isthmus.DataError, match="9007199254740993"):
        isthmus.Table(pandas.DataFrame({"id": pandas.array([2**53 + 1, None], "Int64")}))
    with pytest.raises(isthmus.DataError, match="9007199254740993"):
        isthmus.Mesh(pandas.DataFrame({"x": [2**53 + 1], "y": [0.5], "z": [0]}), [])


@pytest.mark.parametrize(("rows", "cause"), [([[2**53 + 1], [0.5]], "no float64"), ([[1], ["a"]], "texts")])
def test_rows_of_different_types_lose_no_value(rows, cause):
    with pytest.raises(isthmus.Error, match=rf"rows\[0\].*{cause}"):
        isthmus.Jagged(rows)


def test_renaming_the_fields_of_a_copy_changes_no_array():
    rows = np.array([(1, 2)], [("p", "i4"), ("q", "i4")])
    array = isthmus.Array(rows)
    for each in array[:], np.asarray(array), np.zeros(1, array.dtype), isthmus.Jagged([rows]).values:
        each.dtype.names = "q", "p"
        assert array[0]["p"] == isthmus.Array(rows)["p"][0] == 1


def test_a_path_with_subscripts_gives_what_numpy_gives(device):
    rows = np.zeros(2, [("names", "S5", 3), ("m", "f4", (2, 3, 1)), ("r", [("x", "i2", (2, 2))], 2)])
    rows["names"], rows["m"], rows["r"]["x"] = ["a", "bc", "d"], np.arange(6).reshape(2, 3, 1), [1, 2]
    array = isthmus.Array(rows, preferred_device=device)
    for part, values in (
        (array["names[1]"], rows["names"][:, 1]),
        (array["m"]["[1]"], rows["m"][:, 1]),
        (array["m[1][2]"], rows["m"][:, 1, 2]),
        (array["r[1].x"], rows["r"]["x"][:, 1]),
    ):
        np.testing.assert_array_equal(np.asarray(part), values, strict=True)


def test_no_field_is_taken_for_another():
    array = isthmus.Array(np.zeros(1, [("a", [("b", "i4")]), ("a.b", "i4")]))
    with pytest.raises(KeyError, match="either of two fields"):
        array["a"]["b"]
    with pytest.raises(TypeError, match="one at a time"):
        array[["a.b", "a"]] = array[:]
    with pytest.raises(ValueError, match="'ax3'"):
        isthmus.record("ax3", [("values", "f4")])


def test_columns_that_lie_apart_give_no_view_of_a_copy():
    with pytest.raises(ValueError, match="columns of their own"):
        isthmus.view(isthmus.Table(hits(1)))


def test_garbage_and_tracebacks_do_not_forbid_a_resize(device):
    array = isthmus.Array(np.zeros((2, 2)), preferred_device=device)
    cycle = [array.view()]
    cycle.append(cycle)
    del cycle
    array.append([1, 2])
    try:
        isthmus.Image.zeros((1, 1, 1)).project(array, array)
    except isthmus.ArgumentError:
        array.resize(5)
    assert len(array) == 5


def test_a_back_projection_takes_its_values_from_any_device(gpu):
    image = isthmus.Image.zeros((1, 1, 1))
    image.back_project(upload([2.0, 3.0], gpu), [[-1, 0.5, 0.5]] * 2, (2, 0.5, 0.5))
    assert image[0, 0, 0] == pytest.approx(5)


def test_fields_match_by_name():
    swapped = np.array([(1, 2)], [("b", "i4"), ("a", "i4")])
    assert isthmus.Array(swapped, [("a", "f8"), ("b", "i8")])[0].tolist() == (2, 1)


def test_an_image_has_channels_components_and_a_grid(device):
    flow = np.arange(18.0).reshape(1, 2, 3, 3)
    image = isthmus.Image(
        {"density": np.ones((1, 2, 3), "f4"), "flow": flow}, 2, [1, 2, 3], preferred_device=device
    )
    image.origin = np.array([0, 0, -1])
    image = pickle.loads(pickle.dumps(image))
    assert (image.channels, image.spacing, image.origin) == (("density", "flow"), (2, 2, 2), (0, 0, -1))
    assert (np.asarray(image["flow[1]"].view()) == flow[..., 1]).all()
    assert isthmus.Image.zeros((1, 2, 3, 3)).shape == isthmus.Image(flow).shape == flow.shape
    with pytest.raises(ValueError, match="spacing"):
        image.spacing = (1, 0, 1)


@given(st.lists(st.lists(st.integers(-99, 99), max_size=4), max_size=6))
def test_jagged_rows_come_back(device, rows):
    made = isthmus.Jagged(rows, "i2", device=device)
    for jagged in made, made.copy("cpu"), pickle.loads(pickle.dumps(made)):
        assert [np.asarray(row).tolist() for row in jagged] == rows and jagged.dtype == "i2"
        assert jagged.sizes.tolist() == [len(row) for row in rows] and f"{len(rows)} rows" in repr(jagged)
    assert made.row_indices.tolist() == [r for r, row in enumerate(rows) for _ in row]


def test_a_jagged_vector_has_its_fields_as_attributes(device):
    jagged = isthmus.Jagged.from_offsets([0, 1, 1, 3], upload(hits(3), device))
    assert jagged.device.backend == device and np.asarray(jagged.energy).tolist() == [0, 0.5, 1]
    assert np.asarray(jagged[-1]["cell"]).tolist() == [7, 7]
    with pytest.raises(AttributeError, match="its fields are energy"):
        _ = jagged.mass
    for offsets in [0, 2, 1, 3], [1, 3], [0, 2], []:
        with pytest.raises(ValueError):
            isthmus.Jagged.from_offsets(offsets, hits(3))


def test_comparisons_go_item_by_item(device):
    table = isthmus.Table({"n": [1, 2, 3], "x": [1.0, 2, 3]}, preferred_device=device)
    table["x"][table["n"] != 2] = 0
    assert table[table["n"] >= 2].tolist() == [(2, 2), (3, 0)]
    view = table["x"].view()
    assert (view == table["n"]).tolist() == (view > 1).tolist() == [False, True, False]
    assert view[1] and not view[:1] and not isthmus.Array([0])
    with pytest.raises(ValueError, match="3 items have no one truth value"):
        bool(view)


def test_rows_may_be_mappings():
    table = isthmus.Table([{"name": "ab", "at": [1, 2]}, {"at": [3, 4], "name": "c"}])
    table.append({"name": "d", "at": (5, 6)})
    table.append({"name": ["e", "f"], "at": [[7, 8], [9, 10]]})
    assert table["name"].tolist() == [b"ab", b"c", b"d", b"e", b"f"]
    assert table["at"].tolist() == np.arange(1, 11).reshape(5, 2).tolist()
    with pytest.raises(ValueError, match=r"values\[1\] must have the same keys"):
        isthmus.Table([{"a": 1}, {"b": 1}])
    with pytest.raises(KeyError, match="the fields are name, at; none can be added"):
        table["new"] = 0


@given(st.integers(-5, 5), st.integers(-5, 5))
def test_jagged_rows_are_sliced_as_a_list_is(device, start, stop):
    rows = [[1, 2], [], [3], [4, 5, 6]]
    assert isthmus.Jagged(rows, device=device)[start:stop].tolist() == rows[start:stop]
