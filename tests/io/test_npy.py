import io

import numpy as np
import pytest
from table_files import NAMES, Copier, random_rows


@pytest.fixture(params=["file", "pipe"])
def copier(request, build, tmp_path):
    return Copier(build, tmp_path, "in.npy", request.param == "pipe")


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("code", ["f2", "f4", "f8", "g", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_every_type_reads_exactly_in_either_byte_order_and_memory_order(copier, code):
    random = np.random.default_rng(7)
    if code[0] in "fg":
        rows = random.normal(size=(7001, 6)).astype(code)
    else:
        rows = random.integers(np.iinfo(code).min, np.iinfo(code).max, (7001, 6), dtype=code)
        rows = rows >> 11 << 11 if code[1] == "8" else rows
    for byte_order in "<>":
        for memory_order in "CF":
            content = saved(rows.astype(np.dtype(code).newbyteorder(byte_order), order=memory_order))
            assert np.array_equal(
                copier.read(content, "float32" if code in ("f2", "f4") else "float64"), rows
            )


def test_every_float16_has_its_value(copier):
    rows = np.arange(65538).astype("u2").view("f2").reshape(-1, 6)
    np.testing.assert_array_equal(copier.read(saved(rows), "float32"), rows)


@pytest.mark.skipif(np.finfo("g").nmant <= 52, reason="this machine's long double is a double")
def test_a_long_double_that_would_be_rounded_is_refused(copier):
    rows = np.ones((3, 6), "g")
    rows[2, 4] /= 3
    assert "the long double at [2, 4] has no exact float64" in copier.refusal(saved(rows))


@pytest.mark.parametrize("order", "CF")
def test_a_row_may_be_a_pair_of_points(copier, order):
    rows = random_rows(3000)
    assert np.array_equal(copier.read(saved(np.array(rows.reshape(-1, 2, 3), order=order))), rows)


@pytest.mark.parametrize("align", [False, True])
def test_named_fields_may_have_any_order_and_types_among_others(copier, align):
    others = [("note", "U5"), ("when", "M8[ns]"), ("flag", "?"), ("nest", [("x0", "c8"), ("b", "S3", 2)], 2)]
    codes = [">f8", "i2", "f2", ">u4", "g", "f4"]
    table = np.zeros(3000, np.dtype([*others, *list(zip(NAMES, codes, strict=True))[::-1]], align=align))
    rows = np.random.default_rng(9).integers(2000, size=(3000, 6))
    for name, column in zip(NAMES, rows.T, strict=True):
        table[name] = column
    assert np.array_equal(copier.read(saved(table)), rows)


@pytest.mark.parametrize(("count", "version"), [(0, (1, 0)), (1, (2, 0)), (5000, (3, 0)), (30000, (1, 0))])
def test_any_version_and_number_of_rows_keeps_every_bit(copier, count, version):
    rows = random_rows(count)
    assert copier.read(saved(rows, version)).tobytes() == rows.tobytes()


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(6), "shape is (6,), but must be (N, 6)"),
        (np.zeros((6, 4)), "shape is (6, 4), but must be (N, 6)"),
        (np.zeros((4, 3, 2)), "shape is (4, 3, 2), but must be (N, 6) or (N, 2, 3)"),
        (np.zeros((4, 7)), "choose among more columns with --columns"),
        (np.zeros((1, 6), "<c16"), "type is '<c16'"),
        (np.zeros((1, 6), object), "type is '|O'"),
        (np.zeros(1, [("x0", "f8")]), "the array has no column 'y0'"),
        (np.zeros((1, 1), [(name, "f8") for name in NAMES]), "must be (N,), since it has named fields"),
        (np.zeros(1, [(name, "U3") for name in NAMES]), "the field 'x0' is no float or integer"),
        (np.zeros(1, [(name, "f8", 2) for name in NAMES]), "the field 'x0' is no float or integer"),
        (np.zeros(1, [("id", "O")]), "the field 'id' has the type '|O', which needs pickle"),
        (np.array([[0] * 6, [0, 0, -(2**53) - 1, 0, 0, 0]]), "the integer at [1, 2] has no exact float64"),
        (np.full((2, 6), 2**64 - 1, np.uint64, order="F"), "the integer at [0, 0] has no exact float64"),
    ],
)
def test_another_kind_of_array_is_refused_with_the_cause(copier, array, words):
    assert words in copier.refusal(saved(array))


@pytest.mark.parametrize("order", "CF")
def test_a_file_that_is_cut_off_or_too_long_is_refused(copier, order):
    content = saved(np.ones((3, 6), order=order))
    for length in [*range(6, len(content), 13), len(content) - 1]:
        assert "cut off" in copier.refusal(content[:length])
    assert "more than the 3 rows" in copier.refusal(content + content)
