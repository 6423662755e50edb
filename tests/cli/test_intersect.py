import csv
import io
import os
import pty
import re
import select

import numpy as np
import pytest
from command import HEADER, HIT, QUERY

COLUMNS = {
    "any": ["segment", "hit"],
    "count": ["segment", "count"],
    "first": ["segment", "triangle", "t", "distance", "x", "y", "z", "u", "v"],
}


def test_the_default_is_the_first_contact_as_csv_with_a_summary_beside_it(isthmus):
    result = isthmus.run(*QUERY)
    assert result.stdout == "segment,triangle,t,distance,x,y,z,u,v\n0,0,0.25,1,1,2,0,0.25,0.5\n1,-1,,,,,,,\n"
    assert re.fullmatch(r"2 segments, 1 with a contact; 1 triangle; [\d.]+ s on cpu\n", result.stderr)


def write_two_sheets(folder, count, dtype):
    """Upright segments, and the triangle at heights 0 and 1. Returns the columns of every mode."""
    (folder / "mesh.obj").write_text(
        "".join(f"v 0 0 {z}\nv 4 0 {z}\nv 0 4 {z}\nf -3 -2 -1\n" for z in (0, 1)),
    )
    random = np.random.default_rng(count)
    x, y = random.integers(-8, 72, (2, count)) / 16
    top = random.choice([-0.5, 0.5, 3], count)
    np.save(folder / "segments.npy", np.stack([x, y, np.full(count, -1), x, y, top], axis=1).astype(dtype))
    contacts = ((x >= 0) & (y >= 0) & (x + y <= 4)) * ((top > 0) * 1 + (top > 1))
    hit = contacts > 0
    first = {"t": 1 / (top + 1), "distance": 1, "x": x, "y": y, "z": 0, "u": x / 4, "v": y / 4}
    whole = {"segment": np.arange(count), "hit": hit, "count": contacts, "triangle": hit - 1}
    return whole | {name: np.where(hit, values, np.nan) for name, values in first.items()}


@pytest.mark.parametrize(
    ("mode", "dtype"), [("any", "f4"), ("count", "f8"), ("first", "f4"), ("first", "f8")]
)
def test_csv_and_npy_hold_the_same_right_answers(isthmus, device, mode, dtype):
    expected = write_two_sheets(isthmus.folder, 9000, dtype)
    arguments = ["intersect", "mesh.obj", "segments.npy", "--mode", mode, "--device", device]
    result = isthmus.run(*arguments, "-o", "hits.npy")
    assert result.stdout == ""
    assert f"9000 segments, {expected['hit'].sum()} with a contact" in result.stderr
    assert f" on {device}" in result.stderr
    table = np.load(isthmus.folder / "hits.npy")
    header, *rows = csv.reader(io.StringIO(isthmus.run(*arguments, "--threads", "1").stdout))
    assert header == list(table.dtype.names) == COLUMNS[mode]
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        np.testing.assert_allclose(table[name] * 1.0, expected[name] * 1.0, rtol=0, atol=1e-8)
        np.testing.assert_array_equal([float(cell or "nan") for cell in cells], table[name])


def test_a_file_of_many_batches_keeps_its_order(isthmus):
    expected = write_two_sheets(isthmus.folder, 800_000, "f4")
    isthmus.run("intersect", "mesh.obj", "segments.npy", "--mode=count", "--device=cpu", "-o", "hits.npy")
    table = np.load(isthmus.folder / "hits.npy")
    assert np.array_equal(table["segment"], expected["segment"])
    assert np.array_equal(table["count"], expected["count"])


def test_an_empty_mesh_has_no_contacts(isthmus, device):
    (isthmus.folder / "mesh.obj").write_text("")
    assert isthmus.run(*QUERY, "--mode=count", "--device", device).stdout == "segment,count\n0,0\n1,0\n"


@pytest.mark.parametrize("mode", COLUMNS)
def test_no_segments_give_a_table_with_no_rows(isthmus, mode):
    (isthmus.folder / "segments.csv").write_text(HEADER)
    assert isthmus.run(*QUERY, "--mode", mode).stdout == ",".join(COLUMNS[mode]) + "\n"
    isthmus.run(*QUERY, "--mode", mode, "-o", "hits.npy")
    assert np.load(isthmus.folder / "hits.npy").shape == (0,)


def test_non_finite_segments_make_no_contact_and_are_counted_in_a_warning(isthmus, device):
    segments = HIT * 1500 + "1,2,-1,1,2,inf\n" + HIT * 2000 + "NaN,2,-1,1,2,3\n1,2,-1e999,1,2,3\n"
    result = isthmus.run("intersect", "mesh.obj", "-", "--mode=any", "--device", device, input=segments)
    assert re.findall(r"(\d+),0\n", result.stdout) == ["1500", "3501", "3502"]
    assert re.search(r"warning: 3 segments with a non-finite .* the first is segment 1500\n", result.stderr)


def test_the_environment_chooses_what_auto_means_but_not_a_named_device(isthmus, monkeypatch):
    monkeypatch.setenv("ISTHMUS_DEVICE", "emu")
    assert isthmus.run(*QUERY).stderr.endswith(" on emu:0\n")
    assert isthmus.run(*QUERY, "--device=auto").stderr.endswith(" on emu:0\n")
    assert isthmus.run(*QUERY, "--device=cpu").stderr.endswith(" on cpu\n")


def test_an_absent_device_is_a_failure_with_its_reason(isthmus):
    assert "cuda:99 is unavailable: " in isthmus.refusal(*QUERY, "--device", "cuda:99")


def test_long_work_shows_progress_on_a_terminal_and_erases_it(isthmus, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    source, feed = os.pipe()
    arguments = ["intersect", "mesh.obj", "-", "--mode=any", "-o", "hits.csv"]
    with isthmus.start(*arguments, stdin=source, stderr=terminal) as process:
        os.close(source)
        with open(feed, "w") as segments:
            while not select.select([screen], [], [], 0.01)[0]:
                segments.write(HIT * 2000)
    assert process.returncode == 0
    shown = b""
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert re.fullmatch(rb"(\r(intersecting[][ #%\d]+segments)?\x1b\[K)*\r\x1b\[K\d+ segments, .*\n", shown)
