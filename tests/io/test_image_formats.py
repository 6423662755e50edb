"""Image files as programs other than VTK write them, files that are wrong, and pictures."""

import base64
import re
import struct
import zlib

import numpy as np
import pytest
from image_files import Image, Loader, legacy, vti

GRID = "DIMENSIONS 3 2 1\nORIGIN 10 20 30\nSPACING 2 4 8\n"
VALUES = "POINT_DATA 6\nSCALARS rho float 1\nLOOKUP_TABLE default\n1 2 3\n4 5 6\n"
PLAIN = legacy(GRID + VALUES).decode()
PAIR = "DIMENSIONS 2 1 1\nPOINT_DATA 2\n"


@pytest.fixture
def load(build, tmp_path):
    return Loader(build, tmp_path)


def test_habits_of_writing_do_not_change_the_image(load):
    habits = [
        PLAIN,
        PLAIN.lower(),
        PLAIN.rstrip(),
        PLAIN + "\x1a",
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.encode("utf-16"),
        "\n " + PLAIN.replace("\n", " \n ").replace("ASCII", "\nASCII\n\n"),
        PLAIN.replace("3.0", "1.0").replace("SPACING", "ASPECT_RATIO"),
        PLAIN.replace("title", ""),
        PLAIN.replace("title", "ASCII dataset of a run"),
        PLAIN.replace("title\n", ""),
        PLAIN.replace("LOOKUP_TABLE default\n", ""),
        PLAIN.replace(" 1\nLOOKUP_TABLE default", ""),
        PLAIN.replace("float 1\nLOOKUP_TABLE default\n", "Float32 LOOKUP_TABLE default\t"),
        PLAIN.replace("POINT_DATA", "# the density\nCELL_DATA 2\nPOINT_DATA"),
        PLAIN.replace("1 2 3\n4", "+1. 0.2D+01 3E0\n004"),
        PLAIN.replace("SCALARS rho float 1\nLOOKUP_TABLE default", "FIELD f 2\nNULL_ARRAY\nrho 1 6 float"),
        legacy("SPACING 2 4 8\n" + VALUES + "ORIGIN 10 20 30\nDIMENSIONS 3 2 1"),
        legacy("EXTENT 1 3 -1 0 2 2\nORIGIN 8 24 14\nSPACING 2 4 8\n" + VALUES),
    ]
    for habit, image in zip(habits, load.each(habits), strict=True):
        assert isinstance(image, Image), (habit, image)
        assert (image.origin, image.spacing, image.left_out) == ([9, 18, 26], [2, 4, 8], ""), habit
        assert image.channels["rho"][..., 0].tolist() == [[[1, 2, 3], [4, 5, 6]]], habit


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("table", ["", "LOOKUP_TABLE default\n"])
def test_binary_values_may_look_like_white_space(load, ending, table):
    header = legacy(f"{PAIR}SCALARS a short\n{table}", "BINARY").replace(b"\n", ending.encode())
    assert load(header + b"\n \r\n").channels["a"].ravel().tolist() == [0x0A20, 0x0D0A]


def test_a_cell_is_a_voxel_and_a_flat_axis_has_one_around_its_plane(load):
    image = load(legacy("DIMENSIONS 3 2 1\nORIGIN 1 2 3\nSPACING 2 4 0\nCELL_DATA 2\nSCALARS a int\n7 8"))
    assert (image.origin, image.spacing) == ([1, 2, 2.5], [2, 4, 1])
    assert image.channels["a"].tolist() == [[[[7], [8]]]]


def test_a_file_with_cells_and_points_needs_a_choice(load):
    both = PLAIN + "CELL_DATA 2\nSCALARS p int\n7 8\n"
    assert "cell data ('p') and point data ('rho')" in load(both)
    cells, points = load(both, "cells"), load(both, "points")
    assert (list(cells.channels), cells.left_out) == (["p"], "point data 'rho'")
    assert (list(points.channels), points.left_out) == (["rho"], "cell data 'p'")


def test_what_belongs_to_no_voxel_is_reported(load):
    image = load(PLAIN + "LOOKUP_TABLE heat 1\n1 0 0 1\nFIELD f 1\nTIME 1 1 double\n0.5\n")
    assert image.left_out == "lookup table 'heat', field data 'TIME'"
    assert load(PLAIN + "FIELD f 99\n" + "TIME 1 1 int 1\n" * 99).left_out.endswith("...")


def test_numbers_in_text_are_read_exactly(load):
    nan, inf = np.nan, np.inf
    cases = {
        "double\nnan -inf": [nan, -inf],
        "float\n-NaN Infinity": [nan, inf],
        "float\n-nan(ind) -1.#INF00": [nan, -inf],
        "float\n7.038531e-26 1e-45": np.array([0x15AE43FD, 1], "u4").view("f4"),
        "vtktypeint64\n-9223372036854775808 9007199254740993": [-(2**63), 2**53 + 1],
        "unsigned_long\n18446744073709551615 -0": np.array([2**64 - 1, 0], "u8"),
        "double\n0.25-100 -0.1+101": [0.25e-100, -1e100],
        "int\n1.0 -2e3": [1, -2000],
    }
    images = load.each(legacy(f"{PAIR}SCALARS a {case}") for case in cases)
    for image, expected in zip(images, cases.values(), strict=True):
        np.testing.assert_array_equal(image.channels["a"].ravel(), expected)


def test_names_are_decoded_and_stay_text_when_saved(load):
    image = load(legacy(f"{PAIR}SCALARS a%20b%0A%22/><x%zz&%2 int\n1 2"))
    assert list(image.channels) == ['a b\n"/><x%zz&%2']
    assert list(load(image.saved.read_bytes()).channels) == list(image.channels)
    assert list(load(legacy(PAIR.encode() + b"SCALARS \xb5m%B2 int\n1 2")).channels) == ["\xb5m\xb2"]
    named = load(vti(text_array("Name='&lt;&#65;&#x1F642;\"&amp;lt;'")))
    assert list(named.channels) == ['<A🙂"&lt;']


def text_array(name='Name="a"', values="1 2"):
    return f'<DataArray type="Int32" {name} format="ascii">{values}</DataArray>'


def binary_array(*parts):
    text = "".join(base64.b64encode(part).decode() for part in parts)
    return f'<DataArray type="Int32" Name="a" format="binary">{text}</DataArray>'


def appended_array(name, offset=0, components=1):
    return (
        f'<DataArray type="Int8" Name="{name}" NumberOfComponents="{components}" format="appended" '
        f'offset="{offset}"/>'
    )


def appended(text):
    return f'<AppendedData encoding="base64">_{base64.b64encode(text).decode()}</AppendedData>'


SIZE, DATA = struct.pack("<I", 8), struct.pack("<2i", 1, 2)
PACKED = zlib.compress(DATA)
ZLIB = 'compressor="vtkZLibDataCompressor"'


def test_habits_of_xml_do_not_change_the_image(load):
    habits = [
        vti(binary_array(SIZE + DATA)),
        vti(binary_array(SIZE, DATA).replace("==", "==\n  ")),
        vti(binary_array(struct.pack("<4I", 1, 8, 0, len(PACKED)), PACKED), ZLIB),
        vti(text_array(), 'compressor="vtkLZ4DataCompressor"'),
        vti(text_array("Name = 'a'", "<!-- 7 --><InformationKey><Value>9</Value></InformationKey>1 2")),
        "\ufeff" + vti(text_array(), image='Direction="1 0 0 0 1 -0 0 0 1.0"').replace("\n", "\r\n"),
    ]
    for habit, image in zip(habits, load.each(habits), strict=True):
        assert isinstance(image, Image), (habit, image)
        assert image.channels["a"].ravel().tolist() == [1, 2], habit


def test_a_lone_array_without_a_name_gives_voxels_that_are_numbers(load):
    image = load(vti(text_array("")))
    assert list(image.channels) == list(load(image.saved.read_bytes()).channels) == [""]


HUGE = "DIMENSIONS 1000000 1000000 1000\nPOINT_DATA 1000000000000000\nSCALARS a double\n1 2"
REFUSALS = [
    ("", "this is no VTK file"),
    (PLAIN.replace("3.0", "6.0"), "line 1: the format's version is 6.0"),
    (PLAIN.replace("ASCII", "TEXT"), "line 3: expected ASCII or BINARY, but found 'TEXT'"),
    (PLAIN.replace("STRUCTURED_POINTS", "RECTILINEAR_GRID"), "line 4: the dataset is RECTILINEAR_GRID"),
    (PLAIN.replace("3 2 1", "3 2"), "line 6: expected a dimension, but found 'ORIGIN'"),
    (PLAIN.replace("3 2 1", "3 0 1"), "line 5: a dimension must be from 1 to"),
    (PLAIN.replace("3 2 1", "3 3 1"), "line 9: the point data 'rho' has 6 values, but the grid has 9 points"),
    (PLAIN.replace("3 2 1", "99999999 1 1"), "a grid has 1 to 16777216 voxels along x"),
    (PLAIN.replace("2 4 8", "2 0 8"), "a grid's spacing along y must be positive, not 0"),
    (PLAIN.replace("10 20", "10 nan"), "a grid must be finite"),
    (PLAIN.replace("POINT_DATA 6", ""), "line 9: SCALARS comes before any POINT_DATA"),
    (PLAIN.replace("float", "variant"), "line 9: 'rho' has the type 'variant'"),
    (PLAIN.replace("5 6", "5"), "line 12: 'rho' is cut off after 5 of its 6 values"),
    (PLAIN.replace("5 6", "5\nVECTORS"), "line 13: 'rho' has 5 of its 6 values, and then 'VECTORS'"),
    (
        PLAIN.replace("5 6", "5 6,5"),
        "line 12: 'rho' has 5 of its 6 values, and then '6,5', which is no float32",
    ),
    (PLAIN.replace("5 6", "5 1e39"), "line 12: 'rho' has 5 of its 6 values, and then '1e39'"),
    (PLAIN + "7", "line 13: expected a keyword, but more follows the 6 values of 'rho'"),
    (PLAIN + "ORIGIN 0 0 0", "line 13: ORIGIN gives again"),
    (PLAIN + "DIRECTION 0 1 0 1 0 0 0 0 1", "line 13: expected a keyword, but found 'DIRECTION'"),
    (PLAIN + VALUES, "line 14: two arrays have the name 'rho'"),
    (legacy(VALUES), "line 9: the file ends without DIMENSIONS"),
    (legacy(GRID), "line 7: the file ends without an array"),
    (legacy(HUGE), "line 8: 'a' is cut off after 2 of its 1000000000000000 values"),
    (legacy(HUGE, "BINARY"), "byte 143: 'a' is cut off: it needs 8000000000000000 more bytes, and 3 follow"),
    (legacy(f"{PAIR}SCALARS a int {2**62}\n1"), "line 7: 'a' promises 2 times"),
    (legacy(f"{PAIR}SCALARS a unsigned_char\n1 256"), "line 8: 'a' has 1 of its 2 values, and then '256'"),
    (legacy(f"{PAIR}SCALARS a unsigned_int\n1 -1"), "line 8: 'a' has 1 of its 2 values, and then '-1'"),
    (legacy(f"{PAIR}SCALARS a int\n1 1.5"), "line 8: 'a' has 1 of its 2 values, and then '1.5'"),
    (legacy(f"{PAIR}COLOR_SCALARS a 1\n1 255"), "line 8: 'a' has 1 of its 2 values, and then '255'"),
    (legacy(f"{PAIR}SCALARS a%00 int\n1 2"), "line 7: there is a NUL in a name"),
    (legacy(f"{PAIR}SCALARS {'a' * 256} int\n1 2"), f"line 7: the name '{'a' * 40}...' passes the limit"),
    (legacy(f"{PAIR}FIELD f 1\ns 1 2 string\na\nb\n"), "line 10: the file ends without an array of numbers"),
    (legacy(PAIR + "SCALARS a bit\n1 0\n" * 4097), "line 8199: the file passes the limit of 4096 arrays"),
    (
        legacy(f"{PAIR}SCALARS a short\n\n\0\1\0\0", "BINARY"),
        "byte 116: expected a keyword, but more follows",
    ),
    ('<!DOCTYPE a [<!ENTITY e "1">]>\n' + vti(text_array()), "line 1: DOCTYPE, entities and CDATA"),
    (vti(text_array('Name="&e;"')), "line 6: '&e;' begins with no reference"),
    (vti(text_array(values="1 2 3")), "line 6: a has too many values"),
    (vti(text_array(values="")), "line 6: 'a' is cut off after 0 of its 2 values"),
    (vti(text_array(values="1 2<!-- -->3")), "line 6: markup splits the text"),
    (vti(text_array(values="<a>" * 100)), "line 6: elements nest more than 64 deep"),
    (vti(text_array(values="<a>1 2")), "line 6: the end tag </DataArray> is out of place"),
    (vti(text_array(), 'header_type="UInt16"'), "line 2: header_type is 'UInt16'"),
    (vti(text_array(), image='Spacing="1 1"'), "line 3: Spacing is cut off"),
    (vti(text_array(), image='Direction="1 1e-9 0 -1e-9 1 0 0 0 1"'), "line 3: its Direction rotates"),
    (vti(text_array('Name="a" TimeStep="1"')), "line 6: 'a' has several time steps"),
    (vti(binary_array(struct.pack("<I", 4) + DATA)), "line 6: 'a' has 4 bytes, but the grid needs 8"),
    (vti(binary_array(SIZE + DATA).replace("AAA", "A*A", 1)), "line 6: the base64 of 'a' is damaged"),
    (
        vti(binary_array(struct.pack("<4I", 1, 8, 0, len(PACKED)), PACKED[:-1] + b"?"), ZLIB),
        "line 6: 'a': the compressed data is damaged: its checksum is wrong",
    ),
    (vti(appended_array("a")), "line 6: 'a' is appended, but there is no AppendedData"),
    (vti(appended_array("a", 2**62), end=appended(b"")), "byte 322: 'a' is cut off"),
    (
        vti(appended_array("a", 0, 10**9), ZLIB, end=appended(struct.pack("<4Ix", 1, 2 * 10**9, 0, 1))),
        "byte 346: a block of 'a' has 1 bytes, which cannot give 2000000000",
    ),
    (
        vti(
            appended_array("a", 0, 500) + appended_array("b", 0, 500),
            end=appended(struct.pack("<I1000x", 1000)),
        ),
        "byte 217: the values of 'b' overlap",
    ),
]


def test_a_wrong_file_is_refused_with_the_place_and_the_cause(load):
    messages = load.each(content for content, _ in REFUSALS)
    pairs = zip(messages, REFUSALS, strict=True)
    assert [(message, start) for message, (_, start) in pairs if not str(message).startswith(start)] == []


def test_a_file_that_is_cut_anywhere_is_refused(load):
    binary = legacy(f"{GRID}POINT_DATA 6\nVECTORS v char\n{'x' * 18}", "BINARY")
    for whole in [PLAIN.rstrip(), binary, vti(binary_array(SIZE, DATA))]:
        for message in load.each(whole[:length] for length in range(len(whole))):
            assert re.match(r"(line|byte) \d+: |this is no VTK file", message)


def read_png(path):
    content, chunks = path.read_bytes(), []
    assert content[:8] == b"\x89PNG\r\n\x1a\n"
    while content[8:]:
        end = 16 + int.from_bytes(content[8:12])
        assert zlib.crc32(content[12:end]) == int.from_bytes(content[end : end + 4])
        chunks.append((content[12:16], content[16:end]))
        content = content[end - 4 :]
    assert re.fullmatch(b"IHDR(IDAT)+IEND", b"".join(kind for kind, _ in chunks))
    width, height, *form = struct.unpack(">2I5B", chunks[0][1])
    assert form == [8, 0, 0, 0, 0]
    rows = np.frombuffer(zlib.decompress(b"".join(data for _, data in chunks[1:])), "u1").reshape(
        height, 1 + width
    )
    assert not rows[:, 0].any()
    return rows[:, 1:]


@pytest.mark.parametrize(
    ("axis", "window", "zoom"), [(0, (0, 0), 0), (1, (-1, 1), 2), (2, (1, -0.5), 1), (2, (0, 0), 70)]
)
def test_a_picture_shows_a_slice_with_its_second_axis_upwards(load, axis, window, zoom):
    values = np.random.default_rng(2).normal(size=(4, 5, 6, 3))
    load(
        legacy(
            b"DIMENSIONS 6 5 4\nPOINT_DATA 120\nVECTORS v double\n" + values.astype(">f8").tobytes(), "BINARY"
        )
    )
    load.run("picture", "0.data", "v[1]", axis, 3, *window, zoom)
    plane = np.take(values[..., 1], 3, axis=2 - axis)[::-1]
    black, white = window if any(window) else (plane.min(), plane.max())
    shades = np.rint(255 * np.clip((plane - black) / (white - black), 0, 1))
    expected = np.kron(shades, np.ones([zoom or 1] * 2))
    np.testing.assert_array_equal(read_png(load.folder / "0.data.png"), expected)


@pytest.mark.parametrize(
    ("values", "shades"),
    [
        ("nan -inf 1 2 6 inf", [0, 0, 0, 51, 255, 255]),
        ("-1.5e308 1.5e308 -0.5e308", [0, 255, 85]),
        ("0 5e-324", [0, 255]),
        ("7 7", [0, 0]),
        ("nan inf", [0, 255]),
    ],
)
def test_the_range_of_a_picture_is_that_of_its_finite_values(load, values, shades):
    load(legacy(f"DIMENSIONS {len(shades)} 1 1\nPOINT_DATA {len(shades)}\nSCALARS a double\n{values}"))
    load.run("picture", "0.data", "", 2, 0, 0, 0, 1)
    assert read_png(load.folder / "0.data.png").tolist() == [shades]
