"""Tables of any type as CSV, against Python's csv module and NumPy."""

import csv
import io
import json
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import test_csv
from stored_types import BOOL, CHAR, NUMBERS, Type, number, random_record, record
from table_files import NAMES

F32, F64, I8, I64, U8, U64 = map(number, ["float32", "float64", "int8", "int64", "uint8", "uint64"])


def type_of(schema):
    """Of a record that was inferred."""
    types = {"bool": BOOL, "char": CHAR} | {name: number(name) for name in NUMBERS}
    for entry in schema:
        fields = [(f["name"], types[f["type"]], tuple(f.get("shape", ()))) for f in entry.get("fields", [])]
        last = types[entry["name"]] = Type("record", entry["name"], "", tuple(fields))
    return last


@dataclass
class Tool:
    build: Path
    folder: Path

    def run(self, verb, path, given, row, options):
        settings = [f"{name}={value}" for name, value in options.items()]
        settings += [f"type={json.dumps(row.schema())}"] if row else []
        command = [self.build / "tests/io/csv_tool", verb, path, *settings]
        return subprocess.run(command, input=given, cwd=self.folder, capture_output=True)

    def attempt(self, content, row, options, through_pipe=False):
        content = content.encode() if isinstance(content, str) else content
        (self.folder / "in.csv").write_bytes(content)
        return self.run("load", "-" if through_pipe else "in.csv", content * through_pipe, row, options)

    def load(self, content, row=None, through_pipe=False, **options):
        result = self.attempt(content, row, options, through_pipe)
        assert result.returncode == 0, (result.stderr, content[:200])
        schema, _, rows = result.stdout.partition(b"\0")
        return np.frombuffer(rows, (row or type_of(json.loads(schema))).dtype)

    def refusal(self, content, row=None, **options):
        result = self.attempt(content, row, options)
        assert result.returncode == 1
        return result.stderr.decode(errors="replace")

    def save(self, values, row, **options):
        result = self.run("save", "-", values.tobytes(), row, options)
        assert (result.returncode, result.stderr.decode()) == (0, "")
        return result.stdout.decode()


@pytest.fixture
def tool(build, tmp_path):
    return Tool(build, tmp_path)


def columns_of(values, path=""):
    """Each column of the CSV, as a view, by its name."""
    if values.ndim > 1:
        parts = [(f"{path}[{i}]", values[:, i]) for i in range(values.shape[1])]
    elif values.dtype.names:
        parts = [(f"{path}.{name}" if path else name, values[name]) for name in values.dtype.names]
    else:
        return {path: values}
    return {name: column for each, part in parts for name, column in columns_of(part, each).items()}


def cells_of(values):
    """It tells -0.0 from 0.0, and takes NaN for NaN."""
    return {name: list(map(repr, column.tolist())) for name, column in columns_of(values).items()}


PIECES = [
    *"ab1-+=@#';|\" \t\n",
    "a,",
    "\r\n",
    "é",
    "\xa0",
    "\ufeff",
    "能",
    "nan",
    "NA",
    "true",
    "Total",
    "1.5",
    "007",
]


def random_text(rng, room):
    text = "".join(rng.choices(PIECES, k=rng.choice([0, 1, 1, 2, 5])))
    return text.encode()[:room].decode(errors="ignore").encode()


def random_table(rng, row, count):
    values = np.frombuffer(bytearray(rng.randbytes(count * row.dtype.itemsize)), row.dtype)
    for column in columns_of(values).values():
        if column.dtype.kind == "S":
            column[:] = [random_text(rng, column.itemsize) for _ in range(count)]
        elif column.dtype.kind == "b":
            column[:] = rng.choices([False, True], k=count)
        elif count:
            limits = np.finfo(column.dtype) if column.dtype.kind == "f" else np.iinfo(column.dtype)
            special = [np.nan, np.inf, -np.inf, -0.0, 3, 1e15] if column.dtype.kind == "f" else [0]
            column[rng.randrange(count)] = rng.choice([limits.min, limits.max, *special])
    return values


def without_guard(cell):
    return re.sub(r"^'(?=[' ]*[-=+@\t\r\n])", "", cell)


def parsed(cells, dtype):
    convert = {"S": lambda cell: without_guard(cell).encode(), "b": {"true": True, "false": False}.get}
    return np.array(list(map(convert.get(dtype.kind, dtype.type), cells)), dtype)


def test_any_table_is_read_back_by_python_and_by_its_type(tool, seed):
    rng = random.Random(seed)
    for trial in range(40):
        row = random_record(rng, depth=trial % 2)
        values = random_table(rng, row, rng.choice([0, 1, 2, 30]))
        text = tool.save(values, row, is_side_by_side=trial % 3 // 2)
        header, *lines = csv.reader(io.StringIO(text, newline=""))
        columns = columns_of(values)
        assert (list(map(without_guard, header)), len(lines)) == (list(columns), len(values))
        for column, cells in zip(columns.values(), zip(*lines, strict=True), strict=False):
            assert repr(parsed(cells, column.dtype).tolist()) == repr(column.tolist())
        assert cells_of(tool.load(text, row, is_side_by_side=trial % 5 // 4)) == cells_of(values)


def test_text_of_any_kind_comes_back_with_a_type_and_without(tool, seed):
    rng = random.Random(seed)
    for trial in range(60):
        names = {
            random_text(rng, 12).decode().replace(".", "") + rng.choice(["", "x"])
            for _ in range(trial % 3 + 1)
        }
        row = record(**{name or "t": (CHAR, (9,)) for name in sorted(names)})
        values = random_table(rng, row, rng.choice([2, 3, 12]))
        for column in columns_of(values).values():
            column[rng.randrange(len(values))] = b"word"
        text = tool.save(values, row)
        assert cells_of(tool.load(text, row)) == cells_of(tool.load(text)) == cells_of(values), text


def test_what_is_saved_has_its_shape_when_loaded_with_no_type(tool):
    point = record(at=(F64, (3,)), kept=BOOL)
    row = record(n=I64, big=U64, track=point, hits=(point, (2,)), grid=(F64, (2, 1, 2)), tags=(CHAR, (2, 4)))
    values = random_table(random.Random(1), row, 9).copy()
    values["big"][0], values["tags"], values["grid"] = 2**63, b"123", 2
    loaded = tool.load(tool.save(values, row))
    assert (loaded.dtype, cells_of(loaded)) == (row.dtype, cells_of(values))


def test_cells_are_written_as_people_expect(tool):
    row = record(track=record(start=(F32, (2,))), hit=BOOL, **{"=a,b": (CHAR, (8,))})
    values = np.array([(([0.1, -0.0],), True, b"-1+2"), (([np.nan, 1e20],), False, b'5" pipe')], row.dtype)
    assert tool.save(values, row).splitlines() == [
        'track.start[0],track.start[1],hit,"\'=a,b"',
        "0.1,-0.0,true,'-1+2",
        'nan,1e+20,false,"5"" pipe"',
    ]


def test_float32_is_as_short_as_numpy_makes_it(tool):
    values = np.frombuffer(np.random.default_rng(1).bytes(80_000), np.float32)
    values = np.concatenate([values[np.isfinite(values)], np.ldexp(np.float32(1), np.arange(-149, 128))])
    text = tool.save(values, F32, is_side_by_side=1)
    assert list(map(float, text.split()[1:])) == [float(str(value)) for value in values]
    assert tool.load(text, F32).tobytes() == values.tobytes()


@pytest.mark.parametrize("through_pipe", [False, True])
@pytest.mark.parametrize("style", [{}, {"delimiter": "\t", "quoting": csv.QUOTE_ALL}])
def test_a_long_table_from_python_gets_its_types_from_all_its_rows(tool, through_pipe, style):
    rng = np.random.default_rng(2)
    rows = [[i, i, x, f"n{i % 7}", i, i % 2 == 0] for i, x in enumerate(rng.normal(size=12_000).tolist())]
    rows[9000][3], rows[11_000][1], rows[-1][4] = 'two\n1,2,3,4,"5",6\nlines', 0.5, "00"
    text = io.StringIO()
    csv.writer(text, **style).writerows([list("abcdef"), *rows])
    loaded = tool.load(text.getvalue(), through_pipe=through_pipe, threads=3)
    assert [loaded.dtype[name].str for name in "abcdef"] == ["<i8", "<f8", "<f8", "|S24", "|S6", "|b1"]
    assert loaded.tolist() == [(a, b, c, d.encode(), str(e).encode(), f) for a, b, c, d, e, f in rows]


INFERRED = [
    (["1", "-9223372036854775808", "+3"], [1, -(2**63), 3]),
    (["1", "18446744073709551615"], [1, 2**64 - 1]),
    (["1", "2.5", "1e3", "-inf"], [1.0, 2.5, 1000.0, -np.inf]),
    (["1", "", "NA", "#N/A"], [1.0, np.nan, np.nan, np.nan]),
    (["", ""], [np.nan, np.nan]),
    (["9007199254740992", "0.5"], [2.0**53, 0.5]),
    (["TRUE", "false"], [True, False]),
    (['"1,234,567"', '"2,500"', "1 000"], [1234567, 2500, 1000]),
    (['"1"', '"2"'], [b"1", b"2"]),
    (["'s-Gravenhage", "'=1"], [b"'s-Gravenhage", b"=1"]),
    *(
        (cells, [cell.encode() for cell in cells])
        for cells in [
            ["12", "007"],
            ["9007199254740993", "0.5"],
            ["9007199254740993", ""],
            ["-1", "18446744073709551615"],
            ["1", "18446744073709551616"],
            ["1", "1e999"],
            ["1D3", "2D5"],
            ["true", "1"],
            ["true", ""],
            ["NA", "None"],
            ["2024-01-02", "12:30"],
        ]
    ),
]


@pytest.mark.parametrize(("cells", "expected"), INFERRED, ids=repr)
def test_a_column_gets_the_first_type_that_changes_no_cell(tool, cells, expected):
    loaded = tool.load("n,x\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert repr(loaded["x"].tolist()) == repr(expected)


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("v[1],a,v[0]", [("v", "<i8", (2,)), ("a", "<i8")]),
        ("p.x,a,p.y", [("p", [("x", "<i8"), ("y", "<i8")]), ("a", "<i8")]),
        ("v[1],v[2],v[3]", None),
        ("v,v[0],v[1]", None),
        ("v[0].x,v[1].x,v[1].y", None),
        ("No.,T [K],v1.2", None),
        ("x,X,x_", None),
        (",,a", [("column1", "<i8"), ("column2", "<i8"), ("a", "<i8")]),
    ],
)
def test_names_regroup_only_into_whole_arrays_and_records(tool, header, fields):
    loaded = tool.load(header + "\n1,2,3\n")
    assert loaded.dtype.descr == (fields or [(name, "<i8") for name in header.split(",")])
    assert all(columns_of(loaded)[name] == i + 1 for i, name in enumerate(header.split(",")) if name)


SAMPLE = record(id=I64, name=(CHAR, (6,)), mass=F64)
HEADER = "id,name,mass\n"
BODY = "1,Süd,1234.5\n2,Côte,-0.25\n3,m,7\n"
CLEAN = HEADER + BODY
ROWS = [(1, "Süd".encode(), 1234.5), (2, "Côte".encode(), -0.25), (3, b"m", 7)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    **{name: CLEAN.encode(name) for name in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "blanks after commas": "Masses of rocks\n" + CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "decimal commas between blanks": GERMAN.replace(";", " "),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands in cp1252": GERMAN.replace("1234", "1\xa0234").encode("cp1252"),
    "quotes": re.sub("[^,\n]+", r'"\g<0>"', CLEAN),
    "sep line": "sep=;\n" + GERMAN,
    "title": 'Site 7, "north\nExported,2024-01-02,\n' + CLEAN,
    "title as wide as the table": "Rocks, north, new\n\n" + CLEAN,
    "comments": "# a\n" + CLEAN.replace("\n", "\n# a, b, c\n#4,x,5\n#note\n"),
    "savetxt": "# " + HEADER + BODY.replace(",", " "),
    "units": HEADER + ",,[kg]\n" + BODY,
    "dashes for units": HEADER + "-,,-\n" + BODY,
    "empty rows": CLEAN.replace("\n", '\n\n,,\n"","",""\n'),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters in rows": HEADER + BODY.replace("\n", ",\n"),
    "empty first column": re.sub("(?m)^(?=.)", ",", CLEAN),
    "joined files": CLEAN.replace("\n2", "\n\ufeff" + HEADER + "2"),
    "total": CLEAN + "Total,,1241.25\n",
    "geant4": "#title a\n#column int id\n#column string name\n#column double mass\n" + BODY,
    "root": "id/L:name/C:mass/D\n" + BODY.replace(",", " "),
    "drawn": re.sub("(?m)^(.+)$", r"+---+---+\n| \1 |", CLEAN.replace(",", " | ")),
    "underlined": (HEADER + "---,----,----\n" + BODY).replace(",", " "),
}


@pytest.mark.parametrize("name", test_csv.SAME)
def test_a_load_finds_the_rows_that_the_command_finds(tool, name):
    loaded = tool.load(test_csv.SAME[name], record(**dict.fromkeys(NAMES, F64)))
    assert list(map(list, loaded.tolist())) == test_csv.ROWS


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(tool, name):
    for row in SAMPLE, None:
        loaded = tool.load(SAME[name], row)
        assert (loaded.dtype, loaded.tolist()) == (SAMPLE.dtype, ROWS)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (",\n1,2.5\n3,4\n", {}, {"column1": [1, 3], "column2": [2.5, 4]}),
        ("a,1\nb,2\n", {"has_no_header": 1}, {"column1": [b"a", b"b"], "column2": [1, 2]}),
        ("a,2024\nb,2\n", {"header_line": 1}, {"a": [b"b"], "2024": [2]}),
        ("a,b\nx,y\n1,2\n", {"header_line": 2}, {"x": [1], "y": [2]}),
        ("x\n1,5\n2,25\n", {}, {"x": [1.5, 2.25]}),
        ('x\n1\n""\n', {}, {"x": [1, np.nan]}),
        ("full name\nJo Ann\n", {}, {"full name": [b"Jo Ann"]}),
        ("place\nRoom 5\nRoom 6\n", {}, {"place": [b"Room 5", b"Room 6"]}),
        ("a b\nc d\n", {"delimiter": " "}, {"a": [b"c"], "b": [b"d"]}),
        ("tags,n\na;b,1\nc;d,2\n", {}, {"tags": [b"a;b", b"c;d"], "n": [1, 2]}),
        ("v;x\n1.2;0,5\n1.2b;1\n", {}, {"v": [b"1.2", b"1.2b"], "x": [0.5, 1]}),
        ("hue,n\n#f00,1\n#0f0,2\n", {}, {"hue": [b"#f00", b"#0f0"], "n": [1, 2]}),
        ("a;x\n1;1.234\n", {"decimal_mark": ","}, {"a": [1], "x": [1234]}),
        ("a;x\n1;1.234\n", {"decimal_mark": "."}, {"a": [1], "x": [1.234]}),
        ("a,n\nb,1\nTotal,1\n", {"totals": 1}, {"a": [b"b"], "n": [1]}),
        ("a,n\nb,1\nTotal,1\n", {"totals": 2}, {"a": [b"b", b"Total"], "n": [1, 1]}),
        ("a,n\nTotal,1\nb,1\n", {}, {"a": [b"Total", b"b"], "n": [1, 1]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ('"x" "n"\n"1" 2.5 3\n', {}, {"column1": [b"1"], "x": [2.5], "n": [3]}),
        ('"x","id"\n1,"12"\n2,NA\n3,"1,5"\n', {}, {"x": [1, 2, 3], "id": [b"12", b"NA", b"1,5"]}),
        ("a,b\nNA,-\n1,2\n", {}, {"a": [np.nan, 1], "b": [np.nan, 2]}),
        ("id,note\n#1,\n#2,x\n", {}, {"id": [b"#1", b"#2"], "note": [b"", b"x"]}),
        ("# n,t (h:m)\n1,2\n", {}, {"n": [1], "t (h:m)": [2]}),
        ('a,n\n"1,5",2\n"sum",3\n', {}, {"a": [b"1,5", b"sum"], "n": [2, 3]}),
        ("Masses,\n1,2\n", {}, {"column1": [1], "column2": [2]}),
        ('"sep=;",n\n1,2\n', {}, {"sep=;": [1], "n": [2]}),
        ('x,ids\n0.5,"1,2"\n', {"decimal_mark": "."}, {"x": [0.5], "ids": [b"1,2"]}),
    ],
)
def test_a_file_of_doubtful_shape_is_read_by_its_evidence_or_by_the_options(tool, text, options, expected):
    np.testing.assert_equal(columns_of(tool.load(text, **options)), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "the file has no header and no rows"),
        ("a,b,a\n1,2,3\n", "line 1: columns 1 and 3 are both named 'a'"),
        ("a,1\nb,2\n", "line 1: 'a,1' may be the header or a row"),
        ("1,2,three\n4,5,6\n", "line 1: '1,2,three' may be the header or a row"),
        (",0,1\n0,5,6\n", "line 1: ',0,1' may be the header or a row"),
        ("a,b\nx,y\n1,2\n", "line 1: the header may be 'a,b', or 'x,y' in line 2"),
        ("a,b\n1,2\n\nx,y\n3,4\n", "or 'x,y' in line 4"),
        ("a,b\n\nx,absent\n\ny,1\n\nz,2\n\nw,3\n", "or 'x,absent' in line 3"),
        ('"a b"\n""\n"c d"\n"1"\n"2"\n', "the header may be"),
        ("#name,town\nJo,Ely\nAl,Rye\n", "line 2: the header may be 'Jo,Ely', or '#name,town' in line 1"),
        ('x,n\n0.5,"1,234"\n', "no thousands separators, or set decimal_mark"),
        ("a b\n1 1.5 2\n2 3 4\n", "line 2: the row has 3 fields, but the header has 2"),
        ("a,b\n1\n2\n3\n", "line 2: the row is cut off"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 fields, but the header has 2"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quoted field is not closed"),
        ("a,n\nb,1\nTotal,1\n", "line 3: the last row looks like a total"),
        ("a,b\n1,2\nSource: us,\n", "line 3: the last row looks like a total or a note"),
        ("a;x\n1;1.234\n", "line 2: the point in '1.234' may mark decimals or thousands"),
        ("a;x\n0.5;1\n1;0,5\n", "line 3: x is '0,5', but '0.5' in line 2 was read with a decimal point"),
        ("a\n" + "x" * 1025, "line 2: a has 1025 bytes of text; the limit is 1024"),
        ("n" * 256 + "\n1\n", "line 1: the name of column 1 has 256 bytes"),
        ("PK\x03\x04", "such as an .xlsx"),
        ("\x7fELF\x02\x01\x01\0\0\0", "the file is binary"),
        ("a\n1\n\0", "line 3: there is a NUL byte"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_or_ambiguous_file_is_refused_with_the_cause(tool, text, words):
    assert words in tool.refusal(text)


def test_a_table_with_no_name_and_no_value_is_refused(tool):
    assert "line 2: the table has neither a name nor a value" in tool.refusal("a,b\n,,,,\n", header_line=2)


def test_columns_match_fields_in_any_order_and_case(tool):
    assert tool.load("MASS (kg),other,Name,id[0],ID\n7,?,m,9,3\n", SAMPLE).tolist() == ROWS[2:]
    assert tool.load("X,x\n1,2\n", record(x=I8, X=I8)).tolist() == [(2, 1)]
    assert tool.load(BODY, SAMPLE).tolist() == ROWS
    assert "line 1: the header has no column 'mass'" in tool.refusal("id,name\n1,a\n", SAMPLE)
    assert "line 1: the header has the column 'id' twice" in tool.refusal("Id,ID,name,mass\n", SAMPLE)
    assert "may be 'ab' or 'a_b'" in tool.refusal("a b,c\n1,2\n", record(ab=I8, a_b=I8))
    assert "line 1: expected a header with the columns id,name,mass" in tool.refusal("a,b,c\n" + BODY, SAMPLE)


@pytest.mark.parametrize(
    ("field", "cell", "outcome"),
    [
        (I8, "-1.28e2", -128),
        (I64, "9007199254740993.0", 2**53 + 1),
        (U64, "18 446 744 073 709 551 615", 2**64 - 1),
        (F32, "7.038531e-26", float.fromhex("0x1.5c87fap-84")),
        (F32, "", np.nan),
        (F64, "\u22121D2", -100),
        (BOOL, "1", True),
        (BOOL, "No", False),
        (Type("id", "hit_id", "int32"), "", -1),
        ((CHAR, (3,)), "007", b"007"),
        (I8, "128", "x is '128', but int8 holds whole numbers from -128 to 127"),
        (U8, "-1", "x is '-1', but uint8 holds whole numbers from 0 to 255"),
        (I64, "1.00000000000000000000001", "x is '1.00000000000000000000001', but int64 holds whole"),
        (U64, "18446744073709551616", "x is '18446744073709551616', but uint64"),
        (I64, "", "x is empty"),
        (I64, "nan", "x is 'nan', but int64"),
        (F32, "1e39", "x is '1e39', which is too large for float32"),
        (F64, "5 kg", "x is '5 kg', which is not a number"),
        (BOOL, "2", "x is '2', which is not true, false"),
        ((CHAR, (3,)), "éé", "x has 4 bytes of text, but its field holds 3"),
    ],
)
def test_a_cell_fits_its_field_exactly_or_is_refused(tool, field, cell, outcome):
    text = f"n,x\n1,0\n2,{cell}\n"
    if isinstance(outcome, str):
        assert f"in.csv: line 3: {outcome}" in tool.refusal(text, record(x=field))
    else:
        np.testing.assert_equal(tool.load(text, record(x=field))["x"][1], outcome)


def test_text_comes_back_when_every_cell_has_quotes(tool):
    row = record(**{"a b": (CHAR, (6,)), "x/F:y": (CHAR, (6,))})
    values = np.array([(b"12", b"1"), (b"Total", b"2"), (b"3", b"4")], row.dtype)
    assert tool.load(tool.save(values, row), row).tolist() == values.tolist()


def test_a_row_with_more_lines_than_a_load_takes_is_not_saved(tool):
    row = record(note=(CHAR, (500,)))
    longest, longer = (np.array([(b"a\n" * (lines - 1),)], row.dtype) for lines in (200, 201))
    text = tool.save(longest, row)
    assert tool.load(text, row) == longest
    assert b"row 0 has 201 lines; the limit is 200" in tool.run("save", "-", longer.tobytes(), row, {}).stderr
    assert "line 2: a quoted field is not closed within 200" in tool.refusal(text.replace("a", "\n", 1), row)


def test_the_limits_can_be_reached_but_not_passed(tool):
    names = [f"c{i}" for i in range(4097)]
    assert tool.load(",".join(names[1:]) + "\n" + "1," * 4095 + "2\n")["c4096"] == 2
    assert "the table has 4097 columns; the limit is 4096" in tool.refusal(",".join(names))
    assert "more than 4096 columns" in tool.refusal("a\n", record(v=(U8, (4097,))))
    assert tool.load("a\n" + "x" * 5000, max_text_bytes=5000).dtype["a"] == "S5001"
