"""Prints what compiled programs rely on: symbols and their types, the layouts of structs, and constants.

After adding to them, run `make abi`, which writes tests/public_abi.txt. No line may leave that file or
change, but reserved words may give way to new members, a limit may rise, and a parameter may be renamed.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE = Path(__file__).parent.parent / "include"
LIBRARIES = ("libisthmus.so", "geometry/libisthmus_geometry.so")
ALL_HEADERS = "".join(f"#include <isthmus/{path.name}>\n" for path in sorted(INCLUDE.glob("isthmus/*.h")))

# Macros declare spans, stacks and the like for every type of item. Those of one record stand for the rest.
# The private structs are those that the library fills in for users' kernels.
SHARED_WITH_KERNELS = "isti_(phases|frame|tree_view|triangle_view|mesh_header|mesh_block)"
RECORDED = re.compile(rf"ist_((?!.*_of_)\w+|\w+_of_ist_contact)|{SHARED_WITH_KERNELS}")


def output_of(*words, text=None):
    return subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(library, which="--defined-only"):
    """Pairs of a name and its version node."""
    return sorted(re.findall(r"(\S+?)@@?(\S+)", output_of("nm", "--dynamic", which, library)))


def promised_symbols(library):
    return [(name, node) for name, node in symbols(library) if "PRIVATE" not in node and name != node]


@dataclass
class Entry:
    """Of the compiler's debugging information."""

    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)


def read_entries():
    """By their offsets, which is how one refers to another."""
    with tempfile.NamedTemporaryFile() as code:
        options = ["-std=c11", "-g", "-fno-eliminate-unused-debug-types", f"-I{INCLUDE}", "-c", "-xc"]
        output_of("cc", *options, "-", "-o", code.name, text=ALL_HEADERS)
        dump = output_of("readelf", "--debug-dump=info", code.name)
    entries, path = {}, []
    for line in dump.splitlines():
        if head := re.match(r" <(\d+)><(\w+)>: .*\(DW_TAG_(\w+)\)", line):
            entry = entries[f"<0x{head[2]}>"] = Entry(head[3])
            path[int(head[1]) :] = [entry]
            if len(path) > 1:
                path[-2].children.append(entry)
        elif attribute := re.match(r" +<\w+> +DW_AT_(\w+) *:(?:.*:)? (\S+)", line):
            path[-1].attributes[attribute[1]] = attribute[2]
    return entries


def spelling(entries, entry):
    """Of an entry's type. An array's lengths show in the offsets that follow it."""
    inner = entries.get(entry.attributes.get("type"))
    if inner is None:
        return "void"
    if "name" in inner.attributes:
        return inner.attributes["name"]
    forms = {
        "pointer_type": "{} *",
        "const_type": "{} const",
        "array_type": "{}[]",
        "subroutine_type": "{}()",
    }
    return forms.get(inner.tag, inner.tag).format(spelling(entries, inner))


def members(entries, struct, name, base=0):
    """The members of a nested struct or union that has no name of its own are listed too."""
    for member in struct.children:
        if member.tag != "member" or member.attributes.get("name", "").startswith("isti_"):
            continue
        offset = base + int(member.attributes.get("data_member_location", "0"), 0)
        path = name
        if "name" in member.attributes:
            path += "." + member.attributes["name"]
            yield f"{path} at {offset}: {spelling(entries, member)}"
        inner = entries[member.attributes["type"]]
        if "name" not in inner.attributes:
            yield from members(entries, inner, path, offset)


def layouts():
    entries, found = read_entries(), {}
    for entry in entries.values():
        name = entry.attributes.get("name", "")
        meant = entries.get(entry.attributes.get("type"), entry) if entry.tag == "typedef" else entry
        is_aggregate = meant.tag in ("structure_type", "union_type") and "byte_size" in meant.attributes
        if RECORDED.fullmatch(name) and is_aggregate:
            size = int(meant.attributes["byte_size"], 0)
            found[name] = [f"{name} has {size} bytes", *members(entries, meant, name)]
        elif name.startswith("IST_") and entry.tag == "enumerator":
            found[name] = [f"{name} = {int(entry.attributes['const_value'], 0)}"]
    return [line for name in sorted(found) for line in found[name]]


def prototypes():
    """By the functions' names."""
    code = " ".join(output_of("cc", "-E", "-P", f"-I{INCLUDE}", "-", text=ALL_HEADERS).split())
    found = re.findall(r'visibility\("default"\)\)\) ([^;(]*?(\w+)) ?\(([^;()]*)\)', code)
    return {name: f"{head}({parameters.strip()})" for head, name, parameters in found}


def constants():
    macros = output_of("cc", "-E", "-dM", f"-I{INCLUDE}", "-", text=ALL_HEADERS)
    return sorted(re.findall(r"(?m)^#define (IST_(?!VERSION)\w+ .*\d.*)$", macros))


def listing(build):
    declared = prototypes()
    exports = [
        f"{Path(library).name} {node} {declared[name]}"
        for library in LIBRARIES
        for name, node in promised_symbols(build / library)
    ]
    return exports + layouts() + constants()


if __name__ == "__main__":
    print(*listing(Path(sys.argv[1])), sep="\n")
