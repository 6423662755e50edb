"""A change to what compiled programs rely on must show in public_abi.txt."""

import re
from difflib import unified_diff
from pathlib import Path

import public_abi
from public_abi import LIBRARIES, output_of, promised_symbols, symbols


def test_the_symbols_and_layouts_are_those_that_are_listed(build):
    listed = Path(public_abi.__file__).with_suffix(".txt").read_text().splitlines()
    changes = list(unified_diff(listed, public_abi.listing(build), "listed", "found", n=0, lineterm=""))
    assert not changes, "\n".join([*changes, "", public_abi.__doc__])


def test_the_libraries_promise_just_what_the_headers_declare(build):
    exported = [name for library in LIBRARIES for name, _ in promised_symbols(build / library)]
    assert sorted(exported) == sorted(public_abi.prototypes())


def test_the_only_other_exports_are_the_helpers_that_the_geometry_calls(build):
    core, geometry = (build / library for library in LIBRARIES)

    def private(pairs):
        return {name for name, node in pairs if node.startswith("ISTHMUS_PRIVATE") and name != node}

    assert private(symbols(core)) == private(symbols(geometry, "--undefined-only")), "drop their ISTI_API"
    assert not private(symbols(geometry))


def test_the_static_libraries_define_no_name_that_a_user_might(build):
    archives = [(build / library).with_suffix(".a") for library in LIBRARIES]
    names = re.findall(r"(?m)^\w+ \w (\w+)$", output_of("nm", "--defined-only", "--extern-only", *archives))
    assert "ist_version" in names
    assert [name for name in names if not name.startswith(("ist_", "isti_"))] == []


def test_the_shared_libraries_need_only_the_c_library(build):
    for library in LIBRARIES:
        section = output_of("readelf", "--dynamic", build / library)
        assert f"soname: [{Path(library).name}.0]" in section
        needed = set(re.findall(r"Shared library: \[([a-z]+)", section))
        assert "libc" in needed and needed <= {"libisthmus", "libc", "libm", "libdl", "libpthread", "ld"}
