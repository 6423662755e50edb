import io

import numpy as np
import pytest
from table_files import Copier, random_rows


@pytest.fixture(params=["file", "pipe"])
def copier(request, build, tmp_path):
    return Copier(build, tmp_path, "in.npy", request.param == "pipe")


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("code", ["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_every_type_reads_exactly_in_either_byte_order_and_memory_order(copier, code):
    random = np.random.default_rng(7)
    if code[0] == "f":
        rows = random.normal(size=(7001, 6)).astype(code)
    else:
        rows = random.integers(np.iinfo(code).min, np.iinfo(code).max, (7001, 6), dtype=code)
        rows = rows >> 11 << 11 if code[1] == "8" else rows
    for byte_order in "<>":
        for memory_order in "CF":
            content = saved(rows.astype(byte_order + code, order=memory_order))
            assert np.array_equal(copier.read(content, "float32" if code == "f4" else "float64"), rows)


@pytest.mark.parametrize(("count", "version"), [(0, (1, 0)), (1, (2, 0)), (5000, (3, 0)), (30000, (1, 0))])
def test_any_version_and_number_of_rows_keeps_every_bit(copier, count, version):
    rows = random_rows(count)
    assert copier.read(saved(rows, version)).tobytes() == rows.tobytes()


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(6), "shape is (6,), but must be (N, 6)"),
        (np.zeros((6, 4)), "shape is (6, 4), but must be (N, 6)"),
        (np.zeros((4, 2, 3)), "shape is (4, 2, 3), but must be (N, 6)"),
        (np.zeros((1, 6), "<c16"), "type is '<c16'"),
        (np.zeros((1, 6), object), "type is '|O'"),
        (np.zeros(1, [("x0", "f8")]), "named fields"),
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


def test_a_damaged_header_gives_the_same_shape_or_one_line(copier):
    random = np.random.default_rng(8)
    for place in range(6, 70):
        content = bytearray(saved(np.ones((3, 6))))
        content[place] = random.choice(list(b"'(),:{} 9\0\xff"))
        if copier.run(bytes(content)).returncode == 0:
            assert np.load(copier.folder / "out.npy").shape == (3,)
        else:
            copier.refusal(bytes(content))
