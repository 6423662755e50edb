"""Kernels from source. Nearly all share one module, since each compilation takes a while."""

import gc
import json
import os
import pickle
import signal
import threading
import weakref
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import isthmus
from isthmus._signature import Signature
from isthmus._types import PLAIN

from .doubles import OnlyCudaArray, OnlyDLPack, cube, late, upload

HIT = isthmus.record("hit", [("energy", "f8"), ("position", "f4", 3), ("cell", "i4")])
TRACK = np.dtype([("flag", "?"), ("ends", [("id", "u1"), ("at", "f8", 2)], 2), ("tag", "S5")])

SOURCE = """
#include <isthmus/mesh_view.h>
#include <isthmus/voxel_walk.h>
#include "twice.h"

IST_ARGUMENTS(saxpy_arguments, (REAL, a), (IST_CONST_SPAN(REAL), x), (IST_SPAN(REAL), y));
IST_KERNEL(saxpy, saxpy_arguments, a, i) { ist_item(a.y, i) += a.a * ist_item(a.x, i); }

IST_ARGUMENTS(value_arguments, (int8_t, count), (uint64_t, stream), (bool, self), (int16_t, table, 2, 2),
              (hit, one), (char, text, 4), (IST_POINTER(double), out));
IST_KERNEL(values, value_arguments, a, i) {
    double all[8] = {(double)a.count, (double)(a.stream >> 60), (double)a.self, (double)a.table[1][0],
                     a.one.position[2], (double)a.text[1], TWICE(WHOLE), TENTH};
    a.out[i] = all[i];
}

IST_ARGUMENTS(hit_arguments, (IST_SPAN(hit), hits));
IST_KERNEL(lift, hit_arguments, a, i) { ist_item(a.hits, i).energy += ist_item(a.hits, i).position[2]; }

IST_ARGUMENTS(track_arguments, (IST_SPAN(track), tracks));
IST_KERNEL(mark, track_arguments, a, i) {
    track_ends last = ist_item(a.tracks, i).ends[1];
    ist_item(a.tracks, i).ends[0].at[1] = last.at[0] + last.id;
    ist_item(a.tracks, i).tag[0] = 'T';
}

IST_ARGUMENTS(column_arguments, (IST_COLUMNS(hit), hits));
IST_KERNEL(lift_columns, column_arguments, a, i) {
    hit_id id = ist_id_cast(hit_id, i);
    ist_at(a.hits.energy, id) += ist_at(a.hits.position, id)[2];
}

IST_ARGUMENTS(pair_arguments, (IST_CONST_SPAN(double), terms, 2), (IST_SPAN(double), sums));
IST_KERNEL(add, pair_arguments, a, i) {
    ist_item(a.sums, i) = ist_item(a.terms[0], i) + ist_item(a.terms[1], i);
}

IST_ARGUMENTS(row_arguments, (IST_JAGGED(double), rows));
IST_KERNEL(accumulate, row_arguments, a, i) {
    IST_SPAN(double) row = ist_row(a.rows, i);
    for (uint64_t k = 1; k < row.count; k++)
        ist_item(row, k) += ist_item(row, k - 1);
}

IST_ARGUMENTS(select_arguments, (IST_CONST_SPAN(hit), hits), (IST_APPENDER(uint64_t), indices),
              (IST_TABLE_APPENDER(hit), table), (IST_JAGGED(hit), cells));
IST_KERNEL(choose, select_arguments, a, i) {
    hit h = ist_item(a.hits, i);
    if (h.energy < 4)
        return;
    ist_append(a.indices, i);
    ist_append_row(hit, a.table, h);
    ist_append(ist_row_appender(a.cells, h.cell), h);
}

IST_ARGUMENTS(scene_arguments, (IST_MESH_VIEW, walls), (ist_voxel_grid, grid),
              (IST_CONST_SPAN(double), density), (IST_CONST_SPAN(double), ends), (IST_SPAN(double), out));
IST_KERNEL(look, scene_arguments, a, i) {
    double start[3] = {0.3, 0.4, 0.6}, end[3], depth = 0;
    for (int k = 0; k < 3; k++)
        end[k] = ist_item(a.ends, 3 * i + k);
    ist_hit found = ist_mesh_first_hit(a.walls, ist_segment_between(start, end));
    ist_voxel_walk walk;
    ist_voxel_walk_begin(a.grid, start, end, &walk);
    for (ist_voxel_crossing crossing; ist_voxel_walk_next(&walk, &crossing);)
        depth += crossing.length * ist_item(a.density, crossing.voxel);
    ist_item(a.out, 2 * i) = found.verdict == IST_HIT ? found.distance : -1;
    ist_item(a.out, 2 * i + 1) = depth;
}

IST_ARGUMENTS(reverse_arguments, (IST_SPAN(double), values));
IST_BLOCK_KERNEL(reverse, reverse_arguments, a, block) {
    IST_SHARED_SPAN(double) tile = ist_shared_span(double, block);
    const uint64_t first = block.rank * tile.count;
    IST_PHASE(block, thread) { ist_item(tile, thread.rank) = ist_item(a.values, first + thread.rank); }
    IST_PHASE(block, thread) {
        ist_item(a.values, first + thread.rank) = ist_item(tile, tile.count - 1 - thread.rank);
    }
}

IST_ARGUMENTS(both_arguments, (IST_SPAN(double), values), (IST_JAGGED(double), rows));
IST_KERNEL(count_both, both_arguments, a, i) {
    ist_item(a.values, 0) += 1;
    ist_item(ist_row(a.rows, i), 1) += 1;
}

IST_RECORD(element, (float, mass), (int32_t, z));
IST_RECORD(mixture, (element_range, of));
IST_PARAMS(curve, (float, knots), IST_VALUE(int16_t, scale));
IST_PARAMS(matter, (element, elements), (mixture, mixtures), IST_GROUP(curve, gain),
           IST_VALUE(mixture_id, world), (double, unused));
IST_ARGUMENTS(matter_arguments, (matter_view, matter), (IST_SPAN(double), out));
IST_KERNEL(weigh, matter_arguments, a, i) {
    double mass = ist_at(a.matter.elements, ist_id_cast(element_id, i)).mass;
    ist_item(a.out, i) = a.matter.gain.scale * mass;
}

IST_KERNEL(spin, reverse_arguments, a, i) { ist_item(a.values, 0) += (double)i; }
"""


@cache
def compiled(device):
    return isthmus.Module(
        SOURCE,
        device,
        records={"hit": HIT, "track": TRACK},
        defines={"REAL": np.float64, "WHOLE": -21, "TENTH": np.float32(0.1)},
        headers={"twice.h": "#define TWICE(x) (2 * (x))"},
        host_flags=["-O0"],  # it compiles sooner
    )


@pytest.fixture
def module(device):
    return compiled(isthmus.Device(device))


def some_hits(count=7):
    hits = np.zeros(count, HIT)
    hits["energy"], hits["cell"] = np.arange(count), np.arange(count) % 2
    hits["position"] = np.arange(3 * count).reshape(count, 3)
    return hits


def lifted(hits):
    return hits["energy"] + hits["position"][:, 2]


KINDS = {
    "numpy": lambda values, device: values.copy(),
    "view": upload,
    "array": lambda values, device: isthmus.Array(values, preferred_device=device),
    "array on the host": lambda values, device: isthmus.Array(values),
    "image": lambda values, device: isthmus.Image(values, preferred_device=device),
    "column": lambda values, device: isthmus.Table({"other": values, "own": values})["own"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_array_serves_as_a_span_of_its_numbers(module, kind):
    x, y = np.random.default_rng(1).random((2, 5, 2, 3))
    target = KINDS[kind](y, module.device)
    module["saxpy"](a=2.5, x=KINDS[kind](x, module.device), y=target)
    assert_array_equal(np.asarray(target), y + 2.5 * x)


def test_arguments_go_by_place_or_name_and_a_count_limits_the_items(module):
    y = np.zeros(4)
    launch = module["saxpy"].over(3, block_size=32, threads=1)
    launch(2, [1, 2, 3], y=y)
    launch(1, y, y)
    module["saxpy"](1, [], np.empty(0))
    assert y.tolist() == [4, 8, 12, 0]


def test_two_columns_of_one_table_serve_one_launch(module):
    table = isthmus.Table({"x": [1.0, 2.0], "y": [10.0, 20.0]}, preferred_device=module.device)
    module["saxpy"](3, table["x"], table["y"])
    module["add"](terms=[table["x"], table["y"]], sums=table["x"])
    assert table[:].tolist() == [(14, 13), (28, 26)]


VALUES = {"count": -128, "stream": 2**64 - 1, "self": True, "table": [[1, 2], [3, 4]], "text": "abc"}


@pytest.mark.parametrize(
    "one", [(1, (2, 3, 5), 4), {"cell": 1, "energy": 0, "position": [0, 0, 5]}, some_hits()[1]]
)
def test_values_and_defines_reach_a_kernel_whose_arguments_are_named_like_options(module, one):
    out = np.zeros(8)
    module["values"](**VALUES, one=one, out=out)
    assert out.tolist() == [-128, 15, 1, 3, 5, ord("b"), -42, float(np.float32(0.1))]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"count": 128}, "count is 128, which int8 cannot hold"),
        ({"count": 1.5}, "count is 1.5, which is no whole number"),
        ({"stream": -1}, "stream is -1"),
        ({"count": [1]}, "count must be one int8"),
        ({"count": None}, "count must be"),
        ({"table": [1, 2]}, r"table must be of the shape \(2, 2\)"),
        ({"text": "abcde"}, "text .* passes 4 bytes"),
        ({"one": 3}, "one must have the fields energy"),
    ],
)
def test_a_value_that_does_not_fit_is_named(module, change, words):
    with pytest.raises(isthmus.Error, match=f"kernel 'values': {words}"):
        module["values"](**VALUES | {"one": some_hits()[0], "out": np.zeros(8)} | change)


@pytest.mark.parametrize("dtype", [HIT, np.dtype(HIT.descr)], ids=["named", "unnamed"])
def test_records_serve_as_spans_and_as_columns(module, dtype):
    hits = np.array(some_hits().tolist(), dtype)
    array, table, image = isthmus.Array(hits), isthmus.Table(hits), isthmus.Image(hits.reshape(7, 1, 1))
    for kernel, target in ("lift", array), ("lift_columns", table), ("lift_columns", image), ("lift", hits):
        module[kernel](target)
        assert_array_equal(np.asarray(target)["energy"].ravel(), lifted(some_hits()))


def test_a_record_may_have_padding_nested_records_and_text(module):
    tracks = np.zeros(3, module.records["track"])
    tracks["ends"]["id"], tracks["ends"]["at"], tracks["tag"] = 2, np.arange(12).reshape(3, 2, 2), "track"
    with pytest.raises(
        isthmus.ArgumentTypeError, match=r"tracks has the fields of track, but not at C's .*astype"
    ):
        module["mark"](tracks.astype(TRACK))
    module["mark"](tracks)
    assert tracks["ends"]["at"][:, 0, 1].tolist() == [4, 8, 12]
    assert tracks["tag"].tolist() == [b"Track"] * 3


@given(rows=st.lists(st.lists(st.integers(-9, 9), max_size=5), max_size=6), is_on_host=st.booleans())
def test_jagged_rows_are_changed_in_place(module, rows, is_on_host):
    jagged = isthmus.Jagged(rows, "f8", device="cpu" if is_on_host else module.device)
    module["accumulate"](jagged)
    assert [np.asarray(row).tolist() for row in jagged] == [np.cumsum(row).tolist() for row in rows]


def test_writes_to_a_jagged_vector_and_to_its_values_both_arrive(module):
    rows = isthmus.Jagged([[1.0, 2.0]])
    module["count_both"].over(1)(rows.values, rows)
    assert rows.values.tolist() == [2, 3]


def test_a_kernel_reads_params_from_a_document(module):
    matter, out = isthmus.load(Path(__file__).parents[1] / "io/fixtures/version_1.npz")["matter"], np.zeros(3)
    module["weigh"](matter, out)
    assert_array_equal(out, -3 * matter["elements"]["mass"].astype(float))
    with pytest.raises(isthmus.ArgumentTypeError, match="matter must be Params, not dict"):
        module["weigh"](dict(matter), out)


def test_an_arrow_array_is_not_written_even_if_reading_it_makes_a_copy(module):
    chunks = pytest.importorskip("pyarrow").chunked_array([[1.0], [2.0]])
    with pytest.raises(isthmus.ArgumentError, match="y is written, but the array is read-only"):
        module["saxpy"](1, chunks, chunks)


def appenders(device, capacity, capacities):
    return (
        isthmus.Appender(capacity, "u8", device=device),
        isthmus.TableAppender(capacity, HIT.descr, device=device),
        isthmus.JaggedAppender(capacities, HIT, device=device),
    )


def test_kernels_append_to_vectors_tables_and_rows(module):
    hits = some_hits()
    indices, table, cells = targets = appenders(module.device, 6, [4, 2])
    launch = module["choose"].over(len(hits), stream=isthmus.Stream(module.device))
    for repeats in 1, 2:
        launch(hits, *targets)
        assert sorted(indices.collect()) == sorted([4, 5, 6] * repeats)
        assert_array_equal(np.sort(table.collect()[:], order="energy"), np.repeat(hits[4:], repeats))
        assert [set(np.asarray(row)["energy"]) for row in cells.collect()] == [{4, 6}, {5}]
    assert sorted(json.loads(isthmus.dump(indices, json=True))["items"]) == [4, 4, 5, 5, 6, 6]
    assert "room for 6 of uint64" in repr(indices)


def test_an_overflow_is_raised_and_tells_the_room_that_was_needed(module):
    targets = appenders(module.device, 2, [0, 0])
    module["choose"].over(7)(some_hits(), *targets)
    assert [np.asarray(target.needed).tolist() for target in targets] == [3, 3, [2, 1]]
    for target in targets:
        with pytest.raises(isthmus.LimitError, match="need"):
            target.collect()
        target.clear()
        assert not np.any(target.needed)
    assert len(targets[0].collect()) == len(targets[1].collect()) == 0


def test_a_kernel_queries_a_mesh_and_walks_through_an_image(module):
    random = np.random.default_rng(2)
    mesh, ends = isthmus.Mesh(*cube(), device="cpu"), random.normal(0.5, 0.7, (20, 3))
    image = isthmus.Image(random.random((2, 3, 4)), spacing=(0.3, 0.4, 0.5), origin=(-0.1, 0, 0.05))
    out = np.zeros((20, 2))
    module["look"].over(20)(walls=mesh, grid=image, density=image, ends=isthmus.Array(ends), out=out)
    hits, crossings = mesh.first_hit([0.3, 0.4, 0.6], ends), image.traverse([0.3, 0.4, 0.6], ends)
    assert_array_equal(out[:, 0], np.where(hits.triangle >= 0, hits.distance, -1))
    depths = np.bincount(crossings.row_indices, crossings.length * image[:].ravel()[crossings.voxel])
    np.testing.assert_allclose(out[:, 1], depths, rtol=1e-14)


def test_a_cooperative_kernel_takes_a_grid(module):
    values = np.arange(48.0)
    module["reverse"].over_grid((3, 2), 8, shared_bytes=64)(values)
    assert_array_equal(values, np.arange(48).reshape(6, 8)[:, ::-1].ravel())
    with pytest.raises(isthmus.ArgumentError, match="over_grid"):
        module["reverse"](values)
    with pytest.raises(isthmus.ArgumentError, match=r"over\(count\)"):
        module["saxpy"].over_grid(1, 1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": np.broadcast_to(0.0, 4)}, "y is written, but the array is read-only"),
        ({"y": [0.0] * 4}, "y is written, so it must be an array, not list"),
        ({"x": np.ones(4, "f4")}, "x holds float32, but the kernel takes float64"),
        ({"x": np.ones(4, ">f8")}, "x holds >f8"),
        ({"x": isthmus.Array([1, 2, 3, 4])}, "x holds int64"),
        ({"x": np.ones(8)[::2]}, r"x has the strides \(16,\)"),
        ({"x": isthmus.Array(some_hits(4))["energy"]}, "x is a field with others between"),
        ({"x": isthmus.Table(some_hits(4))}, "x is stored by column"),
        ({"x": isthmus.Jagged([[1.0]])}, "x must be an array, not Jagged"),
        ({"x": 1.0}, "x must be an array, not float"),
        ({"x": np.ones(3)}, "the number of items is unclear, since x has 3, y has 4"),
        ({"z": 1}, "it has no argument 'z'; it takes a, x, y"),
        ({"stream": 1}, "it has no argument 'stream', which is an option of kernel.over"),
        ({"x": ...}, "it lacks x"),
    ],
)
def test_an_array_that_cannot_serve_is_named(module, change, words):
    arguments = {"a": 1, "x": np.ones(4), "y": np.zeros(4)} | change
    with pytest.raises(isthmus.ArgumentError, match=f"kernel 'saxpy': {words}"):
        module["saxpy"](**{name: value for name, value in arguments.items() if value is not ...})


def test_memory_that_cannot_be_brought_to_the_kernel_is_refused(gpu):
    values = np.zeros(5)
    with pytest.raises(isthmus.ArgumentError, match=f"x is on {gpu}, but the kernel is for cpu"):
        compiled(isthmus.Device("cpu"))["saxpy"](1, upload(values, gpu), values)
    with pytest.raises(isthmus.ArgumentError, match="y overlaps x"):
        compiled(gpu)["saxpy"](1, values[1:], values[:-1])


def test_a_placed_array_stays_on_the_device_between_launches(gpu):
    y = isthmus.Array(np.ones(100), preferred_device=gpu)
    before = gpu.counters()
    for _ in range(3):
        compiled(gpu)["saxpy"](1, y, y)
    assert replace(gpu.counters(), held_bytes=0) == replace(before, held_bytes=0)
    y.resize(101)
    assert y[:].tolist() == [8] * 100 + [0]


@pytest.mark.parametrize("wrap", [lambda view: view, OnlyCudaArray], ids=["view", "interface"])
def test_a_launch_follows_its_arrays_streams_and_they_follow_it(gpu, wrap):
    first, second, third = (isthmus.Stream(gpu) for _ in range(3))
    x, y = late(gpu, first), late(gpu, second)
    compiled(gpu)["add"].over(stream=third)([wrap(x), np.full(24, 5.0)], wrap(y))
    assert_array_equal(np.asarray(y), np.full((8, 3), 5))


@pytest.mark.parametrize(
    "let_go",
    [lambda stream: gc.collect(), isthmus.Stream.wait, lambda stream: stream.record().wait()],
    ids=["collection", "stream", "event"],
)
def test_an_unknown_librarys_array_is_kept_until_the_launch_has_finished(gpu, let_go):
    x, y = OnlyCudaArray(upload(np.ones(4), gpu)), upload(np.zeros(4), gpu)
    watcher = weakref.ref(x)
    compiled(gpu)["saxpy"](2, x, OnlyDLPack(y))
    del x
    assert watcher() is not None
    assert np.asarray(y).tolist() == [2] * 4
    let_go(y.stream)
    assert watcher() is None


def test_other_threads_run_during_a_launch_on_the_cpu_and_ctrl_c_stops_it():
    spin, values = compiled(isthmus.Device("cpu"))["spin"], np.zeros(1)

    def interrupt():
        while not values[0]:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            spin.over(2**40, threads=1)(values)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_modules_and_kernels_describe_themselves_and_pickle(module):
    kernel = pickle.loads(pickle.dumps(module["saxpy"]))
    assert kernel.arguments == {"a": "float64", "x": "read-only span of float64", "y": "span of float64"}
    assert repr(kernel).startswith("<isthmus.Kernel saxpy(a: float64, ")
    assert module["look"].arguments["walls"] == "mesh"
    assert "saxpy" in repr(module) and "saxpy" in module and len(module) == 13
    assert module.log == ""
    y = np.ones(2)
    pickle.loads(pickle.dumps(kernel.over(1)))(1, y, y)
    assert y.tolist() == [2, 1]
    with pytest.raises(KeyError, match=r"no kernel 'daxpy'; it has .*saxpy"):
        module["daxpy"]
    if module.device.backend == "cuda":
        assert kernel.registers == kernel.occupancy(128).registers > 0
    else:
        with pytest.raises(isthmus.UnavailableError):
            kernel.occupancy()


def test_a_compile_error_has_the_line_of_the_source(device):
    with pytest.raises(isthmus.DataError, match=r"step\.c\W+2\W.*missing"):
        isthmus.Module("\nIST_FN int f(void) { return missing; }", device, records=HIT, name="step.c")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"records": {"r": [("a b", "f4")]}}, "the field 'a b' is no C name"),
        ({"records": {"r": [("class", "f4")]}}, "'class' is a keyword"),
        ({"records": {"2r": [("a", "f4")]}}, "the record '2r' is no C name"),
        ({"records": {"ist_r; int": [("a", "f4")]}}, "is no C name"),
        ({"kernels": ["saxpy"]}, "only for language='cuda'"),
        ({"records": HIT, "name": "../k.c"}, "cannot compile ../k.c"),
        ({"records": {"r": "f4"}}, "must be a structured dtype"),
        ({"records": {"r": [(f"f{k}", "f4") for k in range(65)]}}, "at most 64"),
        ({"records": [TRACK]}, r"records\[0\] has no name"),
        ({"records": [HIT, isthmus.record("hit", TRACK)]}, "two different ones named 'hit'"),
        ({"defines": {"N": 2**64}}, "64 bits"),
        ({"defines": {"N": None}}, r"defines\['N'\] must be"),
        ({"defines": {"T": np.float16}}, "C has no type"),
        ({"host_flags": "-O3"}, "host_flags must be a list"),
        ({"language": "rust"}, "language must be one of"),
    ],
)
def test_an_option_that_cannot_be_compiled_is_named(options, words):
    with pytest.raises(isthmus.Error, match=words):
        isthmus.Module("", "cpu", **options)


def test_parameters_in_c_plus_plus_are_laid_out_as_a_struct_is():
    small, wide = PLAIN[np.dtype("i1")], PLAIN[np.dtype("f8")]
    signature = Signature.of_cuda([(False, False, small), (True, True, None), (False, False, wide)])
    assert [field.offset for field in isthmus._types.describe(signature.type).fields] == [0, 8, 16]
    assert [each.is_untyped for each in signature.parameters] == [False, True, False]


CUDA_SOURCE = """
template <class Real> __global__ void axpy(Real a, const Real *x, Real *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
__global__ void gather(float2 scale, const float4 *quads, hit *hits, void *unused) {
    hits[threadIdx.x].energy = scale.y * quads[threadIdx.x].w + (unused != nullptr);
}
"""


def test_a_kernel_in_c_plus_plus_takes_its_parameters_in_order(gpu):
    options = {"language": "cuda", "kernels": ["axpy<float>", "gather"], "records": HIT}
    if gpu.backend != "cuda":
        with pytest.raises(isthmus.UnavailableError):
            isthmus.Module(CUDA_SOURCE, gpu, **options)
        return
    module = isthmus.Module(CUDA_SOURCE, gpu, **options)
    x, y, hits = np.arange(8, dtype="f4"), np.ones(8, "f4"), some_hits(2)
    module["axpy<float>"].over_grid(1, 32)(2, x, y, 8)
    module["gather"].over_grid(1, 2)(np.float32([0, 10]), x, hits, None)
    assert_array_equal(y, 1 + 2 * x)
    assert hits["energy"].tolist() == [30, 70]


@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_a_librarys_arrays_are_used_in_place_and_in_its_streams_order(gpu, package):
    if gpu.backend != "cuda":
        pytest.skip(f"{package} needs CUDA")
    library = pytest.importorskip(package)
    where = {"dtype": library.float64} | ({"device": gpu.name} if package == "torch" else {})
    launch, stream = compiled(gpu)["saxpy"].over(stream=isthmus.Stream(gpu)), library.cuda.Stream()
    with library.cuda.stream(stream) if package == "torch" else stream:
        x, y = library.ones(2**20, **where), library.zeros(2**20, **where)
        for _ in range(20):
            x += 1
            launch(1, x, y)
            y *= -1
        assert float(y.sum()) == -10 * 2**20


@pytest.mark.parametrize("path", ["kernels/step.cu", Path("step")])
def test_a_path_is_not_compiled_as_source(path):
    with pytest.raises(isthmus.ArgumentError, match="source must be the text itself"):
        isthmus.Module(path, "cpu")
