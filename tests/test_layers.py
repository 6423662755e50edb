"""The layers of docs/architecture.md, as the includes and the objects' symbols show them."""

import json
import os
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PUBLIC = "include/"
BACKENDS = "src/device/backends/"
FOLDERS = ["base", "device", "memory", "transfer", "record", "kernel", "data", "io", "inspect"]
LAYERS = [*(f"src/{name}/" for name in FOLDERS), "geometry/"]

# The folders whose private headers and symbols each client of the library may use, besides its own.
CLIENTS = {
    "geometry/": ("src/base/", "src/io/"),
    "cli/": ("src/base/", "src/io/"),
    "python/core/": ("src/base/", "src/io/"),
    "examples/": (),
}

# A vendor's own header, or our declaration of its interface.
VENDOR_HEADER = re.compile(rf"<(cuda|nvrtc|nvtx|nvToolsExt|hip|CL/|OpenCL/)|{BACKENDS}\w+_api\.h")
VENDOR_CALL = re.compile(r"\b(?:cu|cuda|nvrtc|nvtx|hip|hiprtc|cl)[A-Z]\w*(?=\s*\()")
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)


def sources(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    found = [path for path in paths if path.suffix in (".c", ".h", ".cpp", ".hpp", ".cu")]
    assert found, folders
    return sorted(str(path.relative_to(ROOT)) for path in found)


@cache
def code_of(path):
    return COMMENT_OR_STRING.sub(" ", (ROOT / path).read_text())


@cache
def includes_of(path):
    """A file of this project is given by its path, and any other as <name>."""
    found = []
    for mark, name in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', (ROOT / path).read_text(), re.M):
        folders = [os.path.dirname(path), "src", "geometry", "cli", "."] if mark == '"' else []
        places = (os.path.normpath(f"{folder}/{name}") for folder in [*folders, "include"])
        ours = next((place for place in places if (ROOT / place).is_file()), None)
        assert ours or mark == "<", f"{path} includes {name}, which is not there"
        found.append(ours or f"<{name}>")
    return found


def reached_from(path):
    """Maps each of our files that `path` includes, directly or not, to the chain that leads there."""
    chains, queue = {}, [(path,)]
    for chain in queue:
        for header in includes_of(chain[-1]):
            if not header.startswith("<") and header not in chains:
                chains[header] = (*chain, header)
                queue.append(chains[header])
    return chains


@cache
def public_functions():
    """Maps each name to its header."""
    declaration = re.compile(r"^IST_API [^;(]*?(\w+)\(", re.M)
    return {name: header for header in sources(PUBLIC) for name in declaration.findall(code_of(header))}


@cache
def layers_of_public_headers():
    """A public header belongs to the last layer that defines one of its functions."""
    definition = re.compile(r"^(?!static)\w[^;(={}]*?\b(ist_\w+)\([^;{]*\{", re.M)
    layers = defaultdict(int)
    for layer, folder in enumerate(LAYERS):
        for name in (name for path in sources(folder) for name in definition.findall(code_of(path))):
            if name in public_functions():
                layers[public_functions()[name]] = layer
    return layers


def layer_of(path):
    if path.startswith(PUBLIC):
        return layers_of_public_headers()[path]
    return next((layer for layer, folder in enumerate(LAYERS) if path.startswith(folder)), len(LAYERS))


def may_use(user, private):
    """Whether a source file may use a private header, or a private symbol of another source file."""
    for client, helpers in CLIENTS.items():
        if user.startswith(client):
            return private.startswith((client, *helpers))
    return layer_of(private) <= layer_of(user)


def test_every_folder_of_the_library_has_its_place():
    assert [path for path in sources("src") if layer_of(path) == len(LAYERS)] == []
    homes = {"status": "base", "stream": "device", "pool": "memory", "copy": "transfer", "vector": "data"}
    for header, folder in homes.items():
        assert LAYERS[layer_of(f"include/isthmus/{header}.h")] == f"src/{folder}/"


def test_a_layer_includes_only_those_above_it_even_through_public_headers():
    breaches = [
        " -> ".join(chain)
        for path in sources(*LAYERS)
        for header, chain in reached_from(path).items()
        if layer_of(header) > layer_of(path) and all(layer_of(step) <= layer_of(path) for step in chain[:-1])
    ]
    assert not breaches, "\n".join(breaches)


def test_clients_reach_devices_memory_and_kernels_through_public_headers():
    breaches = [
        " -> ".join(chain)
        for path in sources(*CLIENTS)
        for header, chain in reached_from(path).items()
        if not header.startswith(PUBLIC) and not may_use(path, header)
    ]
    assert not breaches, "\n".join(breaches)


def test_public_headers_include_nothing_private():
    breaches = [
        f"{path} -> {header}"
        for path in sources(PUBLIC)
        for header in includes_of(path)
        if not header.startswith((PUBLIC, "<"))
    ]
    assert not breaches, "\n".join(breaches)


def test_only_the_back_ends_call_a_vendor():
    def uses_of_vendors(path):
        headers = [name for name in includes_of(path) if VENDOR_HEADER.match(name)]
        return headers + VENDOR_CALL.findall(code_of(path))

    assert any(map(uses_of_vendors, sources(BACKENDS)))
    others = [path for path in sources(*LAYERS, "cli", "python/core") if not path.startswith(BACKENDS)]
    assert {path: uses for path in others if (uses := uses_of_vendors(path))} == {}


def read_symbols(build):
    """Gives the source file that defines each symbol, and the symbols that each takes from others."""
    source_of = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = os.path.relpath(os.path.realpath(entry["file"]), ROOT)
        output = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
        if source.startswith((*LAYERS, *CLIENTS)) and output.exists():
            source_of[str(output)] = source
    listing = subprocess.run(["nm", "-gAP", *source_of], capture_output=True, text=True, check=True).stdout
    homes, needs = {}, defaultdict(set)
    for output, symbol, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.M):
        if kind == "U":
            needs[source_of[output]].add(symbol)
        elif symbol.startswith(("ist_", "isti_")):
            homes[symbol] = source_of[output]
    return homes, needs


def test_the_objects_keep_to_the_layers(build):
    homes, needs = read_symbols(build)
    assert homes["ist_allocate"].startswith("src/memory/") and "ist_allocate" in needs["geometry/query.c"]
    breaches = [
        f"{path} uses {symbol} of {homes[symbol]}"
        for path, symbols in needs.items()
        for symbol in sorted(symbols & homes.keys())
        if not may_use(path, homes[symbol])
        and not (symbol in public_functions() and path.startswith(tuple(CLIENTS)))
    ]
    assert not breaches, "\n".join(breaches)
