"""Schemas, NumPy's descriptions and conversions, against NumPy and a model."""

import io
import json
import random
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from document_reader import resolve
from stored_types import (
    BOOL,
    CHAR,
    NAMES,
    NUMBERS,
    Tool,
    Type,
    assign,
    number,
    random_field,
    random_record,
    random_values,
    record,
)

FLOAT = number("float32")


@pytest.fixture
def tool(build, tmp_path):
    return Tool(build, tmp_path)


def saved(array, version=None):
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of the format's version
        np.lib.format.write_array(file, array, version)
    return file.getvalue()


def loaded(content):
    return np.load(io.BytesIO(content), max_header_size=1 << 20)


def doubling(levels, leaf):
    """The schema of records that each hold the one before twice."""
    return [
        {"name": f"t{k}", "kind": "record", "bytes": 2 << k, "alignment": 1}
        | {
            "fields": [
                {"name": "ab"[j], "type": f"t{k - 1}" if k else leaf, "offset": j << k} for j in (0, 1)
            ]
        }
        for k in range(levels)
    ]


# Schemas


def test_a_schema_is_written_back_with_the_same_meaning(tool, seed):
    rng = random.Random(seed)
    for _ in range(25):
        schema = random_record(rng).schema()
        assert resolve(json.loads(tool.output("schema", schema))) == resolve(schema)


def test_the_documented_schema_is_written_as_it_is_shown(tool):
    page = (Path(__file__).parents[2] / "docs/format.md").read_bytes()
    [_, text] = re.findall(rb"```json\n(.*?)\n```", page, re.DOTALL)
    assert tool.output("schema", text) == text


def test_shared_types_cost_no_more_than_their_definitions(tool):
    plain, bools = doubling(30, "uint8"), doubling(30, "bool")
    assert json.loads(tool.output("schema", plain)) == plain
    assert loaded(tool.output("header", {"type": plain, "shape": [0]})).dtype == np.dtype(f"V{2**30}")
    assert "fields to convert" in tool.refusal("convert", {"stored": bools, "wanted": bools}, b"")
    assert tool.output("convert", {"stored": plain, "wanted": plain}, b"") == b""


@pytest.mark.parametrize(
    ("of_type", "of_field", "words"),
    [
        ({"kind": "union"}, {}, "'kind' is 'union'"),
        ({"colour": 1}, {}, "'colour' is no key"),
        ({"bytes": 2**40}, {}, "'bytes' must be an integer from 0 to 1073741824"),
        ({"bytes": 4.0}, {}, "'bytes' must be an integer"),
        ({"bytes": "4"}, {}, "'bytes' must be a number, not a string"),
        ({"bytes": 8}, {}, "no field covers bytes 4 to 7"),
        ({"alignment": 3}, {}, "power of two"),
        ({"name": "n" * 256}, {}, "passes 255 bytes"),
        ({"fields": []}, {}, "no fields"),
        ({"fields": [{"name": "a"}]}, {}, "'fields' lacks 'offset'"),
        ({"index": "float32"}, {}, "its index is no id"),
        ({}, {"type": "r"}, "names 'r', which is no built-in or earlier type"),
        ({}, {"type": 0}, "'type' must be a string"),
        ({}, {"offset": 1}, "passes the end"),
        ({}, {"shape": [0]}, "length of 0"),
        ({}, {"shape": [1] * 4}, "has 4 lengths"),
        ({}, {"shape": [2**30] * 3}, "longer than any type"),
        ({}, {"role": "collection"}, "a role that this kind of type lacks"),
    ],
)
def test_an_unsound_schema_is_refused_with_the_cause(tool, of_type, of_field, words):
    [entry] = record(a=FLOAT).schema()
    entry["fields"][0] |= of_field
    assert words in tool.refusal("schema", [entry | of_type])


def test_a_schema_has_limits(tool):
    nested = FLOAT
    for _ in range(32):
        nested = record(a=nested)
    assert "nests more than 32" in tool.refusal("schema", nested.schema())
    assert "at most 16384 types" in tool.refusal("schema", [0] * 16385)
    assert "65536 fields" in tool.refusal("schema", [record(a=FLOAT).schema()[0] | {"fields": [0] * 65537}])


# NumPy's descriptions


def test_numpy_reads_our_headers_and_we_accept_its_own(tool, seed):
    rng = random.Random(seed)
    for _ in range(40):
        _, item, item_shape = random_field(rng, "", 2) if rng.random() < 0.5 else ("", random_record(rng), ())
        shape = [rng.randrange(4) for _ in range(rng.randrange(4))]
        dtype, cell_shape = item.cell(item_shape)
        array = np.zeros((*shape, *cell_shape), dtype)
        request = {"type": item.schema(), "shape": shape, "item_shape": item_shape}
        header = tool.output("header", request, saved(array))
        result = loaded(header + array.tobytes())
        assert (result.dtype, result.shape, len(header) % 64) == (dtype, array.shape, 0)


@pytest.mark.parametrize(("name", "count", "version"), [("a", 400, 1), ("a", 4096, 2), ("é", 1, 3)])
def test_a_header_has_the_oldest_version_and_one_length_for_any_count(tool, name, count, version):
    item = record(**{f"{name}{k}": FLOAT for k in range(count)})
    empty, full = (tool.output("header", {"type": item.schema(), "shape": [n]}) for n in (0, 2**64 - 1))
    assert (empty[6], len(empty), loaded(empty).dtype) == (version, len(full), item.dtype)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((2, 3), [("b", "f4")]), "type is [('b', '<f4')], but must be [('a', '<f4')]"),
        (np.zeros((2, 3), [("a", ">f4")]), "type is"),
        (np.zeros((2, 3), [("a", "f4"), ("b", "f4")]), "type is"),
        (np.zeros((2, 3), [("a", "f4")], order="F"), "Fortran order"),
        (np.zeros(6, [("a", "f4")]), "shape is (6,), but must be (2, 3)"),
    ],
)
def test_a_header_that_means_something_else_is_refused(tool, array, words):
    assert words in tool.refusal("header", {"type": record(a=FLOAT).schema(), "shape": [2, 3]}, saved(array))


def relaid(dtype, rng):
    """The same fields with any gaps and byte orders."""
    if dtype.subdtype:
        return np.dtype((relaid(dtype.base, rng), dtype.shape))
    if not dtype.names:
        return dtype.newbyteorder(rng.choice("<>"))
    formats, offsets = [relaid(dtype[name], rng) for name in dtype.names], [rng.choice([0, 0, 3])]
    for each in formats:
        offsets.append(offsets[-1] + each.itemsize + rng.choice([0, 0, 0, 1, 21]))
    return np.dtype(
        {"names": dtype.names, "formats": formats, "offsets": offsets[:-1], "itemsize": offsets[-1]}
    )


def layout(dtype):
    """It leaves out shapes, because an array of S1 loads as one string."""
    fields = [(name, offset, layout(each)) for name, (each, offset) in (dtype.base.fields or {}).items()]
    return dtype.itemsize, dtype.base.kind, fields


def test_numpys_records_load_whatever_their_packing_and_byte_order(tool, seed):
    rng = random.Random(seed)
    for _ in range(40):
        dtype = random_record(rng).dtype
        stored = random_values(rng, relaid(dtype, rng), rng.choice([0, 1, 2, 200]))
        expected = np.zeros(len(stored), dtype)
        assign(expected, stored)
        content = tool.output("load", saved(stored, rng.choice([None, (3, 0)])))
        assert content.endswith(expected.data) and layout(loaded(content).dtype) == layout(dtype)


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (">i2", "i2"),
        ("?", "?"),
        ("S5", [("items", "S5")]),
        ([("raw", "V3")], [("raw", "u1", (3,))]),
        ([(("a title", "a"), "f4")], [("a", "f4")]),
        ([("a", ("f4", (2,)), (3,))], [("a", "f4", (3, 2))]),
    ],
)
def test_numpys_other_forms_load_as_the_nearest_type(tool, dtype, expected):
    result = loaded(tool.output("load", saved(np.zeros((2, 3), dtype))))
    assert (result.dtype, result.shape) == (np.dtype(expected), (2, 3))


@pytest.mark.parametrize(
    ("dtype", "words"),
    [
        ([("a", [("b", "f4"), ("c", "O")])], "field a.c: the type is '|O', and Python objects cannot"),
        ([("a", "U3")], "field a: the type is '<U3', and Unicode strings"),
        ([("a", "M8[s]")], "dates"),
        ("c8", "complex numbers"),
        ("f2", "floats of that size"),
        ([("a", "f4", (0,))], "field a: an array of length 0"),
        ([("a", "S2", (1, 1, 1))], "field a: an array has at most 3 dimensions"),
        ([("a", "u1", (2**30 + 1,))], "field a: a value has at most"),
        ([("a", [])], "field a: type 'a' must have 1 to 4096 fields"),
        ([("n" * 256, "f4")], "no text of up to 255 bytes"),
    ],
)
def test_what_no_type_holds_is_refused_by_name(tool, dtype, words):
    assert words in tool.refusal("load", saved(np.zeros(0, dtype)))


def test_a_description_that_nests_without_end_is_refused(tool):
    text = b"{'descr': %s'<f4'%s, 'fortran_order': False, 'shape': ()}" % (b"[('a'," * 7000, b")]" * 7000)
    assert "nests more than 32" in tool.refusal(
        "load", b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text
    )


# Conversions


def extremes(name):
    if name[0] == "f":
        info = np.finfo(name)
        return np.array([info.min, info.max, info.smallest_subnormal, -0.0, np.inf], name)
    return np.array([np.iinfo(name).min, np.iinfo(name).max, 0], name)


def is_exact(narrow, wide):
    with np.errstate(all="ignore"):
        return extremes(narrow).astype(wide).tolist() == extremes(narrow).tolist()


WIDER = {narrow: [wide for wide in NUMBERS if is_exact(narrow, wide)] for narrow in NUMBERS}


@pytest.mark.parametrize("stored", NUMBERS)
def test_a_number_converts_exactly_when_every_value_survives(tool, stored):
    for wanted in NUMBERS:
        call = ("convert", {"stored": stored, "wanted": wanted}, extremes(stored).tobytes())
        if wanted in WIDER[stored]:
            assert tool.output(*call) == extremes(stored).astype(wanted).tobytes()
        else:
            assert f"stored as {stored}, and cannot become {wanted}: that would narrow" in tool.refusal(*call)


class Evolution:
    """A later version of a record, and how its values come from the earlier one's."""

    def __init__(self, rng, stored):
        self.rng, self.aliases, self.changes, self.sources = rng, [], [], {}
        self.wanted = self.evolve(stored, ())

    def note(self, word, path):
        self.changes.append(f"{word} {'.'.join(path)}\n")

    def evolve(self, stored, path):
        rng = self.rng
        if stored.kind != "record":
            if stored.kind == "number":
                wanted = number(rng.choice([stored.name, *WIDER[stored.name]]))
            else:
                wanted = Type(
                    stored.kind, stored.name, stored.scalar and rng.choice([stored.scalar, "int64"])
                )
            if wanted != stored:
                self.note("widened", path)
            return wanted
        spare = [name for name in NAMES if name not in [field[0] for field in stored.fields]]
        rng.shuffle(spare)
        fields = []
        for old, each, shape in stored.fields:
            if rng.random() < 0.15:
                self.note("dropped", (*path, old))
                continue
            name = spare.pop() if rng.random() < 0.2 else old
            if name != old:
                self.aliases += [[".".join((*path, name)), alias] for alias in ("absent", old)]
                self.note("renamed", (*path, name))
            self.sources[(*path, name)] = old
            fields.append((name, each if rng.random() < 0.4 else self.evolve(each, (*path, name)), shape))
        for _ in range(rng.choice([0, 0, 1, 2]) or not fields):
            fields.append(random_field(rng, spare.pop(), 1))
            self.note("defaulted", (*path, fields[-1][0]))
        if rng.random() < 0.5:
            rng.shuffle(fields)
        self.sources[path, "evolved"] = True
        return Type("record", "later", "", tuple(fields))

    def convert(self, target, stored, path=()):
        if (path, "evolved") not in self.sources:
            return assign(target, stored)
        for name in target.dtype.names:
            if (*path, name) in self.sources:
                self.convert(target[name], stored[self.sources[(*path, name)]], (*path, name))


def set_blank(values, item):
    if item.kind == "id":
        values[...] = -1
    for name, each, _ in item.fields:
        set_blank(values[name], each)


def test_a_later_version_of_a_record_gets_what_the_rules_say(tool, seed):
    rng = random.Random(seed)
    for _ in range(80):
        earlier = random_record(rng)
        change = Evolution(rng, earlier)
        stored = random_values(rng, earlier.dtype, rng.choice([1, 2, 300]))
        default, expected = (np.zeros(count, change.wanted.dtype) for count in (1, len(stored)))
        has_default = rng.random() < 0.5
        if has_default:
            assign(default, random_values(rng, default.dtype, 1))
        else:
            set_blank(default, change.wanted)
        assign(expected, default)
        change.convert(expected, stored)
        request = {"stored": earlier.schema(), "wanted": change.wanted.schema(), "aliases": change.aliases}
        result = tool.run("convert", request, bytes(stored.data), *[bytes(default.data)] * has_default)
        assert sorted(result.stderr.decode().split("\n")) == sorted("".join(change.changes).split("\n"))
        assert result.stdout == bytes(expected.data)


@pytest.mark.parametrize(
    ("stored", "expected"), [("ab", [1, 2]), ("bc", [1, 2]), ("b", [0, 1]), ("cab", [3, 1])]
)
def test_one_list_of_aliases_serves_every_version(tool, stored, expected):
    earlier, later = (record(**dict.fromkeys(names, number("uint8"))).schema() for names in (stored, "bc"))
    request = {"stored": earlier, "wanted": later, "aliases": [["c", "b"], ["b", "a"]]}
    assert list(tool.output("convert", request, bytes(range(1, len(stored) + 1)))) == expected


@pytest.mark.parametrize("outer", [(), (3,), (2, 3)])
def test_a_longer_string_is_filled_with_zeros(tool, outer):
    earlier, later = (record(tag=(CHAR, (*outer, length)), x=FLOAT) for length in (3, 8))
    stored, expected = random_values(random.Random(0), earlier.dtype, 5), np.zeros(5, later.dtype)
    assign(expected, stored)
    result = tool.run("convert", {"stored": earlier.schema(), "wanted": later.schema()}, bytes(stored.data))
    assert (result.stdout, result.stderr) == (bytes(expected.data), b"widened tag\n")


@pytest.mark.parametrize(
    ("stored", "wanted", "words"),
    [
        ((CHAR, (4,)), (CHAR, (3,)), "char[4], and cannot become char[3]: that would narrow it"),
        ((CHAR, (2, 4)), (CHAR, (3, 4)), "char[2][4], and cannot become char[3][4]: the shapes differ"),
        ((CHAR, (2,)), (CHAR, (2, 4)), "char[2], and cannot become char[2][4]: the shapes differ"),
        ((FLOAT, (3,)), (FLOAT, (4,)), "float32[3], and cannot become float32[4]: the shapes differ"),
        ((FLOAT, (2, 3)), (FLOAT, (3, 2)), "float32[2][3], and cannot become float32[3][2]"),
        (BOOL, number("uint8"), "bool, and cannot become uint8: they are different kinds"),
        (number("uint8"), CHAR, "uint8, and cannot become char"),
        (number("int32"), Type("id", "x_id", "int32"), "int32, and cannot become x_id (int32)"),
        (Type("range", "x", "int64"), Type("range", "x", "int32"), "x (int64), and cannot become x (int32)"),
        (FLOAT, record(x=FLOAT), "float32, and cannot become r"),
    ],
)
def test_a_field_that_would_change_is_refused_by_its_path(tool, stored, wanted, words):
    earlier, later = (record("hit", track=(record(start=each), (2,))).schema() for each in (stored, wanted))
    message = tool.refusal("convert", {"stored": earlier, "wanted": later}, b"")
    assert f"IST_BAD_DATA: hit.track.start is stored as {words}" in message
