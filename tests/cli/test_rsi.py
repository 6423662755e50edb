"""isthmus rsi, on the examples of the program that it replaces and on the cases which that gets wrong."""

import os
import re
import resource

import numpy as np
import pytest
import workloads

INPUTS = ["input/vertices_f32", "input/triangles_i32", "input/rayFrom_f32", "input/rayTo_f32"]
BARYCENTRIC = ["intersectTriangle_i32", "barycentricT_f32", "barycentricU_f32", "barycentricV_f32"]

VERTICES = [(12, 2, 1), (13, 2, 1.2), (12.5, 2.5, 1.1), (12, 3, 1.2), (13, 3, 1.3)]
TRIANGLES = [(0, 1, 2), (1, 4, 2), (2, 4, 3), (0, 2, 3)]
RAYS = np.array(  # x, y, z from, z to; then the triangle, t, u and v
    [
        (12.2, 2.1, 0, 0.8, -1, 2.5e8, 0, 0),
        (12.7, 2.2, 2, 0, 0, 0.43, 0.5, 0.4),
        (12.9, 2.4, 1, 2, 1, 0.21, 0.3, 0.2),
        (12.9, 2.6, 1.5, 2.5, -1, 2.5e8, 0, 0),
        (12.6, 2.9, 1, 2, 2, 0.23, 0.5, 0.3),
        (12.35, 2.8, 0, 1, -1, 2.5e8, 0, 0),
        (12.25, 2.5, 0, 1, -1, 2.5e8, 0, 0),
        (12.2, 2.4, 0.5, 1.5, 3, 0.58, 0.4, 0.2),
    ]
)
HITS = [0, 1, 1, 0, 1, 0, 0, 1]
EXAMPLE = (VERTICES, TRIANGLES, RAYS[:, [0, 1, 2]], RAYS[:, [0, 1, 3]])


def type_of(name):
    return np.int32 if name.endswith("i32") else np.float32


def write(isthmus, *arrays):
    (isthmus.folder / "input").mkdir(exist_ok=True)
    for name, array in zip(INPUTS, arrays, strict=True):
        np.array(array, type_of(name)).tofile(isthmus.folder / name)


def read(isthmus, name="results_i32"):
    return np.fromfile(isthmus.folder / name, type_of(name))


def answers(isthmus, mode, device, *arrays):
    write(isthmus, *arrays)
    result = isthmus.run("rsi", *INPUTS, "silent", mode, "--device", device)
    assert result.stdout + result.stderr == ""
    return [read(isthmus, name) for name in BARYCENTRIC] if mode == "barycentric" else read(isthmus)


@pytest.mark.parametrize("given", range(5))
def test_what_is_left_out_has_its_default(isthmus, given):
    write(isthmus, *EXAMPLE)
    names = ["a", "b", "c", "d"][:given]
    for name, default in zip(names, INPUTS, strict=False):
        (isthmus.folder / default).rename(isthmus.folder / name)
    result = isthmus.run("rsi", *names)
    assert re.fullmatch(r"Processing time: \d+\.\d+ ms\n", result.stdout)
    assert result.stderr == "segments: 8, with a contact: 4, triangles: 4, device: cpu\n"
    assert read(isthmus).tolist() == HITS


def test_barycentric_writes_its_four_files_with_defined_misses(isthmus, device):
    found = np.transpose(answers(isthmus, "barycentric", device, *EXAMPLE))
    assert found == pytest.approx(RAYS[:, 4:], abs=1e-5)
    assert set(isthmus.files()) == {"mesh.obj", "segments.csv", *BARYCENTRIC}


@pytest.mark.parametrize("words", [("silent", "Barycentric"), ("barycentric",)])
def test_an_unknown_or_misplaced_mode_means_boolean_with_a_warning(isthmus, words):
    write(isthmus, *EXAMPLE)
    assert re.match("isthmus: warning: .* boolean\n", isthmus.run("rsi", *INPUTS, *words).stderr)
    assert read(isthmus).tolist() == HITS


def sheets(*heights):
    vertices = [(x, y, z) for z in heights for x, y in [(0, 0), (1, 0), (0, 1)]]
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def vertical(x, y, low=-1, high=1):
    return [(x, y, low)], [(x, y, high)]


TENTHS = np.arange(10) / 10
WALL = [(0, 7497890, 0), (9, 7497890, 0), (0, 7497890, 9)]
CASES = {
    "one triangle, met on its edges": (
        *sheets(0),
        *([(x, 0.5, z) for x in TENTHS] for z in (1, -1)),
        6 * [1] + 4 * [0],
    ),
    "a small triangle": (
        0.015 * np.array(sheets(0)[0]),
        [(0, 1, 2)],
        *vertical(0.005, 0.005, -0.015, 0.015),
        [1],
    ),
    "a sliver": ([(0, 0, 0), (100, 0, 0), (100, 0.0005, 0)], [(0, 1, 2)], *vertical(90, 0.0002), [1]),
    "two close sheets": (*sheets(0, 0.005), *vertical(0.2, 0.2, -500, 500), [2]),
    "a hundred sheets": (*sheets(*range(100)), *vertical(0.2, 0.2, -1, 100), [100]),
    "a touch on a ridge": (
        [(0, 0, 1), (0, 2, 1), (-1, 1, 0), (1, 1, 0)],
        [(0, 1, 2), (1, 0, 3)],
        [(-1, 1, 1)],
        [(1, 1, 1)],
        [1],
    ),
    "ends one float short of a far wall, and on it": (
        WALL,
        [(0, 1, 2)],
        2 * [(1, 7497880, 1)],
        [(1, 7497889.5, 1), (1, 7497890, 1)],
        [0, 1],
    ),
    "no triangles": ([], [], *vertical(0, 0), [0]),
    "no segments": (*sheets(0), [], [], []),
}


@pytest.mark.parametrize("case", CASES)
def test_counts_are_exact(isthmus, device, case):
    *arrays, counts = CASES[case]
    assert answers(isthmus, "intercept_count", device, *arrays).tolist() == counts


def test_no_segment_slips_through_a_vertex_or_an_edge(isthmus, device):
    """Each steep segment aims at an inner vertex of the terrain, or at a point of an inner edge."""
    vertices, triangles = workloads.terrain_mesh()
    random = np.random.default_rng(1)
    inner = np.arange(len(vertices)).reshape(workloads.NY, workloads.NX)[1:-1, 1:-2].ravel()
    picked = random.choice(inner, 10_000)
    along = random.random((len(picked), 1)) * (np.arange(len(picked)) % 2)[:, None]
    targets = (1 - along) * vertices[picked] + along * vertices[picked + 1]
    reach = random.uniform((-1, -1, 20), (1, 1, 30), targets.shape)
    counts = answers(
        isthmus, "intercept_count", device, vertices, triangles, targets + reach, targets - reach
    )
    assert counts.tolist() == len(picked) * [1]


def test_the_bunny_in_metres_has_the_contacts_of_one_1024_times_as_large(isthmus, meshes):
    vertices, triangles, starts, ends = workloads.bunny(10_000, meshes)
    small, large = (
        answers(isthmus, "boolean", "cpu", scale * vertices, triangles, scale * starts, scale * ends)
        for scale in (1, 1024)
    )
    assert small.sum() == 6477
    assert np.array_equal(small, large)


@pytest.mark.parametrize("count", [1024, 300_000])
def test_batches_keep_their_order_also_from_a_pipe(isthmus, count):
    x, y = np.random.default_rng(2).integers(0, 1024, (2, count)) / 1024
    starts, ends = (np.stack([x, y, z + 0 * x], axis=1) for z in (-1, 3))
    write(isthmus, *sheets(0), starts, ends)
    piped = ends.astype(np.float32).tobytes()
    isthmus.run("rsi", *INPUTS[:3], "/dev/stdin", "silent", "barycentric", input=piped, text=False)
    expected = np.where(x + y <= 1, [0 * x, 0 * x + 0.25, x, y], [[-1], [2.5e8], [0], [0]])
    assert np.array_equal([read(isthmus, name) for name in BARYCENTRIC], expected)


def test_a_non_finite_segment_misses_with_a_warning(isthmus):
    write(isthmus, *sheets(0), *vertical(0.2, 0.2, np.nan))
    assert "warning: 1 segment with a non-finite" in isthmus.run("rsi", *INPUTS, "silent").stderr
    assert read(isthmus).tolist() == [0]


@pytest.fixture
def earlier(isthmus):
    """A folder with the example and its results, which `refusal` checks to stay as they are."""
    answers(isthmus, "boolean", "cpu", *EXAMPLE)
    answers(isthmus, "barycentric", "cpu", *EXAMPLE)
    return isthmus


@pytest.mark.parametrize("name", INPUTS)
def test_a_cut_or_missing_file_is_named(earlier, name):
    os.truncate(earlier.folder / name, 40)
    assert f"{name}: its 40 bytes are no multiple of 12" in earlier.refusal("rsi")
    os.remove(earlier.folder / name)
    assert f"{name}: cannot open: No such file" in earlier.refusal("rsi", *INPUTS, "silent", "barycentric")


@pytest.mark.parametrize(
    ("index", "array", "words"),
    [
        (0, [*VERTICES[:4], (0, np.inf, 0)], "input/triangles_i32: vertex 4 is not finite"),
        (1, [(1, 2, 3), (3, 4, 5)], "input/triangles_i32: triangle 1 uses vertex 5, but there are 5"),
        (1, [(0, -1, 2)], "triangle 0 uses vertex -1"),
        (1, np.array([(0, 1, 2)], "i8").view("i4").reshape(2, 3), "so the file holds int64"),
        (3, np.zeros((7, 3)), "input/rayFrom_f32 has 8 points, but input/rayTo_f32 has 7"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(earlier, index, array, words):
    write(earlier, *EXAMPLE[:index], array, *EXAMPLE[index + 1 :])
    assert words in earlier.refusal("rsi")


@pytest.mark.parametrize(
    ("length", "words"),
    [
        (84, "/dev/stdin has 7 points, but input/rayFrom_f32 has more"),
        (108, "input/rayFrom_f32 has 8 points, but /dev/stdin has more"),
        (97, "/dev/stdin: its 97 bytes are no multiple of 12"),
    ],
)
def test_a_pipe_of_the_wrong_length_is_refused_at_its_end(earlier, length, words):
    assert words in earlier.refusal("rsi", *INPUTS[:3], "/dev/stdin", input=length * "\0")


def test_a_mesh_past_the_limit_is_refused_unread(earlier):
    os.truncate(earlier.folder / INPUTS[1], 12 * 2_000_000_001)
    assert "2000000001 rows pass a mesh's limit" in earlier.refusal("rsi")


def test_a_result_never_replaces_an_input(earlier):
    (earlier.folder / "results_i32").write_bytes((earlier.folder / INPUTS[1]).read_bytes())
    assert "would overwrite an input" in earlier.refusal("rsi", INPUTS[0], "results_i32", status=2)


def test_no_result_is_replaced_unless_all_can_be(earlier):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write(earlier, *sheets(0), np.zeros((99, 3)), np.ones((99, 3)))
    arguments = ("rsi", *INPUTS, "silent", "barycentric")
    assert "File too large" in earlier.refusal(*arguments, preexec_fn=fill_disk)
    os.remove(earlier.folder / BARYCENTRIC[3])
    os.mkdir(earlier.folder / BARYCENTRIC[3])
    assert "barycentricV_f32: cannot write: Is a directory" in earlier.refusal(*arguments)
