"""What ist_add_kernels() embeds must mean what the files did, and name no path."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent

FILES = {
    "my kernels/main.c": '#include "config.h"\n#include <sub/config.h>\n'
    'SCALE OWN FLAG N "a;b[??)\\\\" \u00e9\n',
    "my kernels/config.h": "#ifndef TOP\r\n#define TOP\r\n#define OWN 1\r\n#endif\r\n",
    "folder/config.h": "#define SCALE 64\n",
    "folder/sub/config.h": '#pragma once\n# include "../config.h"\n#ifndef SCALE\n#define SCALE 32\n#endif',
}

PRINTER = """
#include "kernel/compile/driver.h"
#include <isthmus/compile.h>
#include <stdio.h>
extern const ist_header texts[];
int main(void) {
    isti_text flat = {0};
    return isti_program_flatten(&(ist_program){.sources = texts}, &flat) || puts(flat.bytes) < 0;
}
"""


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_files_of_one_name_stay_apart_and_text_stays_whole(build, tmp_path):
    for name, text in {**FILES, "printer.c": PRINTER}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    source, folder, array = tmp_path / "my kernels/main.c", tmp_path / "folder", tmp_path / "array.c"
    settings = {"SOURCE": source, "FOLDERS": folder, "DEFINITIONS": "FLAG;N=7", "SYMBOL": "texts"}
    settings |= {"OUTPUT": array, "DEPFILE": tmp_path / "array.d", "OWN_HEADERS": ROOT / "include"}
    run(
        "cmake",
        *(f"-D{name}={value}" for name, value in settings.items()),
        "-P",
        ROOT / "cmake/embed_sources.cmake",
    )
    assert str(tmp_path) not in array.read_text()
    assert str(folder / "config.h") in (tmp_path / "array.d").read_text()

    includes = f"-I{ROOT}/include", f"-I{ROOT}/src"
    run(
        "cc",
        *includes,
        tmp_path / "printer.c",
        array,
        build / "libisthmus.a",
        "-lm",
        "-ldl",
        "-pthread",
        "-o",
        tmp_path / "printer",
    )
    (tmp_path / "flat.c").write_text(run(tmp_path / "printer"))
    expected = run("cc", "-E", "-P", f"-I{folder}", "-DFLAG", "-DN=7", source).split()
    assert expected[:4] == ["64", "1", "1", "7"]
    assert run("cc", "-E", "-P", tmp_path / "flat.c").split() == expected
