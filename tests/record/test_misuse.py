"""Programs that must not compile, under every compiler.

Each case is written once, with <right|wrong> where the two versions differ. The right ones must compile,
which shows that a wrong one fails for its mistake alone. Warnings are off: a mistake must be an error with no
flags. To save time the cases share one file, in which each has a file name of its own for the compiler to
blame.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent

NVCC = ["-x", "cu", "-std=c++17", "-c", "-o", "/dev/null", "-DIST_NO_THRUST", "-Xcudafe=--error_limit=999"]
COMPILERS = {
    "gcc": ["-x", "c", "-std=c11", "-fsyntax-only"],
    "clang": ["-x", "c", "-std=c11", "-fsyntax-only", "-ferror-limit=0"],
    "g++": ["-x", "c++", "-std=c++17", "-fsyntax-only"],
    "clang++": ["-x", "c++", "-std=c++17", "-fsyntax-only", "-ferror-limit=0"],
    "nvcc": NVCC,
}

PREAMBLE = """
#ifdef __cplusplus
#include <isthmus/cpp/view.hpp>
#endif
#include <isthmus/isthmus.h>
#include "data/groups.h"
IST_ARGUMENTS(step_arguments, (IST_SPAN(float), values), (element_id, first));
IST_ARGUMENTS(other_arguments, (IST_SPAN(float), values), (element_id, first));
typedef struct world {
    element_id e; part_id p; track_id t; element_range elements; part_range parts; parts_by_track map;
    IST_SPAN(float) span; IST_CONST_SPAN(float) read_only; ist_vector *vector; step_arguments sent;
    float *floats; int32_t *ints;
    matter_view m; matter_builder b; curve_builder curve; tracks_view s; traveller view;
    part one; element other;
    IST_COLUMNS(part) table; IST_CONST_COLUMNS(part) read_table; IST_COLUMNS(element) other_table; part row;
    IST_APPENDER(part) out; IST_STACK(part) stack; IST_JAGGED(float) rows; IST_CONST_JAGGED(float) read_rows;
} world;
"""

# In these, `w` is a world.
STATEMENTS = {
    "assign_another_id": "w.e = <w.e|w.p>;",
    "assign_an_integer_to_an_id": "w.e = <ist_id_cast(element_id, 1)|1>;",
    "compare_two_kinds_of_id": "(void)ist_same(w.e, <w.e|w.p>);",
    "seek_another_id_in_a_range": "(void)ist_range_has(w.parts, <w.p|w.e>);",
    "loop_with_another_id": "IST_FOR_EACH(<part_id|element_id>, id, w.parts) (void)id;",
    "map_another_id": "(void)parts_by_track_at(w.map, <w.t|w.p>);",
    "cast_an_id": "w.e = ist_id_cast(element_id, <w.p.index|w.p>);",
    "cast_a_fraction": "w.e = ist_id_cast(element_id, <1|1.5>);",
    "index_a_span_by_an_id": "ist_item(w.span, <0|w.e>) = 1;",
    "write_to_a_read_only_span": "ist_item(<w.span|w.read_only>, 0) = 1;",
    "write_to_part_of_a_read_only_span": "ist_item(ist_subspan(<w.span|w.read_only>, 0, 1), 0) = 1;",
    "take_a_subspan_of_a_stack": "(void)ist_subspan(<w.span|w.stack>, 0, 1);",
    "load_writable_data": "(void)ist_load_item(<w.read_only|w.span>, 0);",
    "change_a_spans_type": "(void)ist_const_span(<float|int32_t>, w.span);",
    "index_a_reference_on_the_host": "ist_item(<w.span|ist_vector_ref(w.vector)>, 0) = 1;",
    "index_sent_arguments_on_the_host": "ist_item(<w.span|w.sent.values>, 0) = 1;",
    "send_a_host_view": "w.sent.values = <ist_vector_ref(w.vector)|w.span>;",
    "send_another_id": "w.sent.first = <w.e|w.p>;",
    "index_a_column_by_another_id": "ist_at(w.table.fraction, <w.p|w.e>) = 1;",
    "write_to_a_read_only_column": "ist_at(<w.table|w.read_table>.fraction, w.p) = 1;",
    "set_a_read_only_row": "ist_set_row(part, <w.table|w.read_table>, w.p, w.row);",
    "get_a_row_of_another_table": "w.row = ist_get_row(part, <w.read_table|w.other_table>, w.p);",
    "append_another_item": "ist_append(w.out, <w.one|w.other>);",
    "append_a_number_for_a_record": "ist_append(w.out, <w.one|1>);",
    "take_another_range": "<w.parts|w.elements> = ist_take(w.stack, 2);",
    "index_a_stack_by_another_id": "ist_at(w.stack, <w.p|w.e>).fraction = 1;",
    "write_to_a_read_only_jagged_row": "ist_item(ist_row(<w.rows|w.read_rows>, 0), 0) = 1;",
    "append_to_a_read_only_jagged_row": "ist_append(ist_row_appender(<w.rows|w.read_rows>, 0), 1);",
    "load_from_a_writable_jagged_row": "(void)ist_load_item(ist_row(<w.read_rows|w.rows>, 0), 0);",
    "misname_the_arguments": "ist_launch(NULL, 1, IST_TYPED(<step|other>_arguments, &w.sent), NULL, NULL);",
    "misname_the_items": "ist_vector_append(w.vector, IST_TYPED(float, <w.floats|w.ints>), 1, NULL);",
    "index_params_by_another_id": "(void)ist_at(w.m.elements, <w.e|w.p>);",
    "pass_over_a_named_index": "(void)ist_at(w.m.charges, <w.e|ist_id_cast(ist_int16_id, 0)>);",
    "slice_params_by_another_range": "(void)ist_slice(w.m.parts, <w.parts|w.elements>);",
    "write_to_params": "ist_at(w.m.elements, w.e).z <==|=> 1;",
    "write_to_a_slice_of_params": "ist_item(ist_slice(w.m.parts, w.parts), 0).fraction <==|=> 1;",
    "write_to_a_value_of_params": "w.m.gain.scale <==|=> 1;",
    "begin_another_builder": "ist_params_begin(matter, <&w.b|&w.curve>);",
    "push_another_item": "ist_params_push(w.b.parts, <w.one|w.other>);",
    "push_a_number_for_a_record": "ist_params_push(w.b.elements, <w.other|1.0>);",
    "push_to_a_value": "ist_params_push(<w.b.gain.y|w.b.gain.scale>, 1);",
    "append_other_items": "ist_params_append(w.b.parts, <&w.one|&w.other>, 1);",
    "append_other_numbers": "ist_params_append_shared(w.b.gain.y, <w.floats|w.ints>, 1);",
    "keep_another_id": "<w.p|w.e> = ist_params_push(w.b.parts, w.one);",
    "keep_another_range": "<w.parts|w.elements> = ist_params_append(w.b.parts, &w.one, 1);",
    "set_another_value": "ist_params_set(w.b.world, <ist_null(material_id)|w.e>);",
    "name_another_id": "ist_params_set_name(w.b.parts, <w.p|w.e>, NULL);",
    "index_state_by_another_id": "ist_at(w.s.steps, <w.t|w.e>)[0][0] = 1;",
    "index_rows_by_another_id": "(void)ist_state_row(w.s.shares, <w.t|w.e>);",
    "index_rows_as_a_column": "ist_at(<w.s.energy|w.s.shares>, w.t) = 1;",
    "view_another_slot": "(void)traveller_make(w.m, w.s, <w.t|w.p>);",
    "write_to_params_through_a_view": "<ist_slot(w.view, energy)|w.view.params.sign> = 1;",
}

DESCRIBED = "typedef struct @ { float x, grid[2][3]; char *name; } @; IST_DESCRIBE(@, %s, %s, %s);"
GRID, NAME = "(float, grid, 2, 3)", "(ist_address, name)"

# In these, @ is the case's name. The words must be in the compiler's message.
DECLARATIONS = {
    "hidden_padding": ("IST_RECORD(@, (<double|float>, a), (double, b));", "has hidden padding"),
    "tail_padding": ("IST_ALIGNED_RECORD(@, 16, (float, a, <4|3>));", "has hidden padding"),
    "too_narrow_a_count": ("IST_SMALL_VECTOR(@, char, <255|256>, uint8_t);", "cannot reach its capacity"),
    "unsized_integer": ("IST_RECORD(@, (<int64_t|long>, a));", "long"),
    "too_many_fields": (
        "IST_RECORD(@, " + ", ".join(f"(char, f{k})" for k in range(64)) + "<|, (char, last)>);",
        "has more than 64 fields",
    ),
    "an_array_beside_the_record": ("IST_TABLE(@, part, <IST_JAGGED_COLUMN|>(float, weights<|, 3>));", ""),
    "a_column_beside_the_record": (
        "IST_TABLE(@, part, <IST_VALUE|>(float, weight));",
        "weight is a column, and belongs in the record",
    ),
    "too_much_static_shared_memory": (
        "typedef struct @ { char bytes[<49152|49153>]; } @;"
        "IST_BLOCK_KERNEL(@, step_arguments, arguments, block, @, shared) {}",
        "passes 48 KiB",
    ),
    "too_large_a_variable_per_thread": (
        "IST_BLOCK_KERNEL(@, step_arguments, arguments, block) {"
        "IST_PER_THREAD(block, float, a, <256|257>); }",
        "passes IST_PER_THREAD_MAX_BYTES",
    ),
    "overaligned_shared_items": (
        "IST_ALIGNED_RECORD(@, <16|32>, (float, a, 8));"
        "IST_BLOCK_KERNEL(@, step_arguments, arguments, block) { (void)ist_shared_span(@, block); }",
        "",
    ),
    "described_as_an_integer": (DESCRIBED % ("(<float|int32_t>, x)", GRID, NAME), ".x is no int32_t"),
    "described_transposed": (
        DESCRIBED % ("(float, x)", "(float, grid, <2, 3|3, 2>)", NAME),
        ".grid is no float",
    ),
    "pointer_described_as_a_number": (
        DESCRIBED % ("(float, x)", GRID, "(<ist_address|uint64_t>, name)"),
        ".name is no uint64_t",
    ),
}

CASES = {name: (f"void @(world w) {{ {text} }}", "") for name, text in STATEMENTS.items()} | DECLARATIONS

# nvcc looks at calls between the two sides only once the rest compiles.
SEALED = """
typedef isthmus::sealed<IST_SPAN(float)> sealed;
<__global__|> void opens(sealed values) { ist_item(values.open(), 0) = 1; }
"""


def choose(text, is_wrong):
    return re.sub(r"<([^<>|]*)\|([^<>|]*)>", r"\2" if is_wrong else r"\1", text)


def compile_text(compiler, text, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    source = tmp_path / "source"
    source.write_text(PREAMBLE + text)
    command = [compiler, *COMPILERS[compiler], "-w", f"-I{ROOT}/include", f"-I{ROOT}/tests", source]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode == 0, result.stdout + result.stderr


def all_cases(is_wrong):
    return "".join(
        f'#line 1 "{name}.case"\n{choose(text, is_wrong).replace("@", name)}\n'
        for name, (text, _) in CASES.items()
    )


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_right_versions_compile(compiler, tmp_path):
    sealed = choose(SEALED, is_wrong=False) if compiler == "nvcc" else ""
    compiles, output = compile_text(compiler, all_cases(is_wrong=False) + sealed, tmp_path)
    assert compiles, output


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_wrong_version_is_an_error(compiler, tmp_path):
    compiles, output = compile_text(compiler, all_cases(is_wrong=True), tmp_path)
    assert not compiles
    assert set(re.findall(r"(\w+)\.case\b", output)) == set(CASES)
    assert [name for name, (_, words) in CASES.items() if words not in output] == []


@pytest.mark.parametrize("compiler", ["g++", "nvcc"])
def test_host_code_cannot_open_a_sealed_view(compiler, tmp_path):
    text = choose(SEALED, is_wrong=True)
    compiles, output = compile_text(compiler, text, tmp_path)
    assert not compiles
    assert re.search(r"error.*\bopen\b", output), output
