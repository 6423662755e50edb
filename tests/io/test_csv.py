import csv
import io
import shutil
import subprocess

import numpy as np
import pytest
from table_files import NAMES, Copier, random_rows

HEADER = "x0,y0,z0,x1,y1,z1\n"
BODY = "0.25,-1.5,3,1234.5,5e-3,6\n7,8,9,10,11,-2000000\n"
CLEAN = HEADER + BODY
ROWS = [[0.25, -1.5, 3, 1234.5, 0.005, 6], [7, 8, 9, 10, 11, -2e6]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def copier(build, tmp_path):
    return Copier(build, tmp_path, "in.csv")


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quoted(text, delimiter):
    return each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(delimiter)), text)


def with_first_column(*cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, CLEAN.splitlines(), strict=True))


SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "no header": BODY,
    "title and no header": "Survey of 2024\n" + BODY,
    "spreadsheet title and no header": "Year,2024,,,,\n" + BODY,
    "count and no header": "2\n" + BODY,
    "title": 'Site 7, "north\nExported,2024-01-02,,,,\n\n' + CLEAN,
    "title that lists the columns": "we give z1 y1 x1 z0 y0 x0\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", '\n\n  \n,,,,,\n"",""\n'),
    "comments": CLEAN.replace("\n", "\n# a, b, c, d, e, f, g\n#note\n#1,2,3,4,5,6\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": each_line(lambda line: "  " + line.replace(",", "  \t ") + " "),
    "no-break spaces": CLEAN.replace(",", "\u00a0, "),
    "quotes": quoted(CLEAN, ","),
    "trailing delimiter": each_line(lambda line: line + ","),
    "reversed": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "decorated names": "X0 (m), Y_0 [m],Z 0,x1,y1,z1\n" + BODY,
    "row of units": HEADER + "m,m,m,[m],[m],[m]\n" + BODY,
    "dashes for units": HEADER + "-,-,-,-,-,-\n" + BODY,
    "geant4": "#title a\n"
    + "".join(f"#column double {name}\n" for name in NAMES[::-1])
    + each_line(lambda line: ",".join(reversed(line.split(","))), BODY),
    "root": "x0/D:y0:z0/D:x1:y1:z1\n" + BODY.replace(",", " "),
    "markdown": each_line(lambda line: f"|{line}|", HEADER + ":--," * 5 + "---\n" + BODY).replace(",", "|"),
    "savetxt": "# " + HEADER + BODY.replace(",", " "),
    "labelled header": "# columns: x0 y0 z0 x1 y1 z1\n" + BODY,
    "pandas index": with_first_column("", 0, 1),
    "notes": with_first_column("note", '"a, ""b""\n1,2,3,4,5,6"', '5" pipe'),
    "names with a hash": with_first_column("id", "#1", "#2"),
    "joined files": CLEAN.replace("\n7", "\n\ufeff" + HEADER + "7"),
    "decimal commas": GERMAN,
    "decimal commas and no header": GERMAN.split("\n", 1)[1],
    "decimal commas in tabs": GERMAN.replace(";", "\t"),
    "decimal commas in quotes": quoted(GERMAN, ";"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("-2000000", '"-2,000,000"'),
    "thousands points": GERMAN.replace("1234", "1.234").replace("2000000", "2.000.000"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234").replace("2000000", "2 000 000"),
    "typographic minus": CLEAN.replace(",-", ",\u2212"),
    "fortran": CLEAN.replace("5e-3", "+.5D-02"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_rows(copier, name):
    assert copier.read(SAME[name].encode()).tolist() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_encoding_changes_nothing(copier, encoding):
    assert copier.read(with_first_column("name", "Süd", "Côte").encode(encoding)).tolist() == ROWS


REFUSED = [
    ("x0,y0,z0,x1,y1\n1,2,3,4,5\n", "line 1: the header has no column 'z1'"),
    ("# x0 x1 y0 y1 top base\n" + BODY, "line 1: the header has no column 'z0'"),
    ("a,b,c,d,e,f\n" + BODY, "line 1: expected a header with the columns x0,y0,z0,x1,y1,z1"),
    ("1,2,3,4,5,6,7\n", "line 1: expected a header"),
    ("1,2,3\n4,5,6\n", "line 1: expected a header"),
    ("1,2,three,4,5,6\n" + BODY, "line 1: expected a header"),
    ("#N/A,2,3,4,5,6\n" + BODY, "line 1: expected a header"),
    ("1.5,,,,,\n" + BODY, "line 1: expected a header"),
    (",,nan,,,\n" + BODY, "line 1: expected a header"),
    ("0,1,2,3,4,5\n" + BODY, "line 1: '0,1,2,3,4,5' may be a row, or the numbers that pandas gives"),
    ("not a table\n", "line 1: expected a header"),
    ("x0," + CLEAN, "line 1: the header has the column 'x0' twice"),
    (CLEAN + "1,2,3,4", "line 4: the row is cut off: it has 4 of the 6 fields"),
    (CLEAN + "1,5,2,3,4,5,6\n", "line 4: the row has 7 fields, but the header has 6"),
    (CLEAN + "1,2,,4,5,6\n", "line 4: z0 is empty"),
    (CLEAN + "1,2,3,4,5,6 m\n", "line 4: z1 is '6 m', which is not a number"),
    (CLEAN + "1,2,3,4,5,6 7\n", "line 4: z1 is '6 7', which is not a number"),
    (HEADER + "#N/A,2,3,4,5,6\n", "line 2: x0 is '#N/A'"),
    (HEADER + ",".join(["#N/A"] * 6), "line 2: x0 is '#N/A'"),
    (HEADER + ",".join(["NA"] * 6), "line 2: x0 is 'NA'"),
    (HEADER + "(1),(2),(3),(4),(5),(6)\n" + BODY, "line 2: x0 is '(1)'"),
    (with_first_column("name", "a", "Total"), "line 3: the last row looks like a total"),
    (CLEAN + "z1,y1,x1,z0,y0,x0\n", "line 4: x0 is 'z1'"),
    (with_first_column("note", '"open', "b"), "line 2: a quoted field is not closed"),
    (with_first_column("note", '"open', '"b"'), "line 2: a quoted field is not closed"),
    (
        CLEAN + '1,2,3,4,5,"1,234"\n',
        "line 4: z1 is '1,234', but '0.25' in line 2 was read with a decimal point",
    ),
    (HEADER + '1,2,3,4,5,"1,234"\n', "line 2: the comma in '1,234' may mark decimals or thousands"),
    ("1;2;3;4;5;1.234\n", "line 1: the point in '1.234' may mark decimals or thousands"),
    (CLEAN + "\0\0\0", "line 4: there is a NUL byte"),
    ("PK\x03\x04", "save the table as CSV"),
]


@pytest.mark.parametrize(("text", "words"), REFUSED)
def test_a_wrong_or_ambiguous_file_is_refused_with_the_cause(copier, text, words):
    assert words in copier.refusal(text.encode())


@pytest.mark.parametrize("text", [HEADER + "0,1,2,3,4,5\n", "0.0,1,2,3,4,5\n"])
def test_a_row_that_cannot_be_the_labels_of_pandas_is_read(copier, text):
    assert copier.read(text.encode()).tolist() == [[0, 1, 2, 3, 4, 5]]


def test_decimal_commas_between_blanks_are_not_taken_for_delimiters(copier):
    assert copier.read(b"1,5 234,5 100,0 200,5 300,5 400,5\n").tolist() == [
        [1.5, 234.5, 100, 200.5, 300.5, 400.5]
    ]


def test_a_later_number_settles_an_ambiguous_mark(copier):
    assert copier.read(b"1,234\t2\t3\t4\t5\t0,5\n").tolist() == [[1.234, 2, 3, 4, 5, 0.5]]


def test_an_earlier_number_shows_that_a_mark_separates_thousands(copier):
    assert copier.read(b"1,234.5\t2\t3\t4\t5\t-8,191\n").tolist() == [[1234.5, 2, 3, 4, 5, -8191]]


@pytest.mark.parametrize("text", ["", HEADER, "\n# nothing\n"])
def test_a_file_may_have_no_rows(copier, text):
    assert copier.read(text.encode()).shape == (0, 6)


def test_a_locale_with_a_decimal_comma_changes_nothing(copier, monkeypatch):
    (copier.folder / "charmap").write_text("CHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n")
    (copier.folder / "source").write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep "<U002E>"\ngrouping 3\nEND LC_NUMERIC\n'
    )
    if not shutil.which("localedef"):
        pytest.skip("localedef is not installed")
    subprocess.run(
        ["localedef", "-c", "-f", "./charmap", "-i", "./source", "./comma"],
        cwd=copier.folder,
        capture_output=True,
    )
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv("LOCPATH", str(copier.folder))
    monkeypatch.setenv("LC_NUMERIC", "comma")
    halfway = "1.00000000000000011102230246251565404236316680908203125001,2,3,4,5,6\n"
    assert copier.run((CLEAN + halfway).encode(), "out.csv").stdout == b"float64 with a decimal comma\n"
    expected = CLEAN.replace("5e-3", "0.005") + "1.0000000000000002,2,3,4,5,6\n"
    assert (copier.folder / "out.csv").read_text() == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_rare_odd_lines_in_a_long_file_keep_the_rows_and_the_line_numbers(copier, ending):
    rows = np.arange(120_000).reshape(-1, 6) / 4
    lines = ["note," + HEADER.strip(), *("a," + ",".join(map(str, row)) for row in rows.tolist())]
    lines[3000] = '"two\nb,1,2,3,4,5,6\nlines"' + lines[3000][1:]
    lines[7000] += "\n\n# c,1,2,3,4,5,6"
    lines[7001] = lines[7001].replace(".0,", ".0D0,")
    text = "\n".join([*lines, ""])
    assert np.array_equal(copier.read(text.replace("\n", ending).encode()), rows)
    text += "a,1,2,3,4,5,6,7\n" + lines[1]
    assert "line 20006: the row has 8 fields" in copier.refusal(text.replace("\n", ending).encode())


@pytest.mark.parametrize("through_pipe", [False, True])
def test_doubles_keep_every_bit_from_text_to_text(copier, through_pipe):
    rows = random_rows(12000)
    text = io.StringIO()
    csv.writer(text).writerows([NAMES, *rows.tolist()])
    copier.through_pipe = through_pipe
    assert copier.run(text.getvalue().encode(), "out.csv").returncode == 0
    with open(copier.folder / "out.csv", newline="") as file:
        header, *cells = csv.reader(file)
    assert tuple(header) == NAMES
    assert np.array([[float(cell) for cell in row] for row in cells]).tobytes() == rows.tobytes()


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ","), (" ", ".")])
def test_numbers_of_every_short_length_are_the_nearest_doubles(copier, seed, delimiter, mark):
    random = np.random.default_rng(seed)
    cells = 6 * ["0.5"] + [
        sign
        + "".join(random.choice(list(digits), whole))
        + point
        + "".join(random.choice(list(digits), decimals))
        for sign in ("", "-", "+")
        for digits in ("0", "9", *10 * ["0123456789"])
        for whole in range(10)
        for point, decimals in (("", 0), *((".", count) for count in range(10)))
        if whole + decimals
    ]
    rows = np.reshape(cells, (-1, 6))
    text = "".join(delimiter.join(row).replace(".", mark) + "\n" for row in rows)
    assert copier.read(text.encode()).tobytes() == np.array([float(cell) for cell in cells]).tobytes()
