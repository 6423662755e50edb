"""A model of storable types, with its own schemas and NumPy's layouts, and a way to run type_tool."""

import json
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

NUMBERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
NAMES = [
    *"abcdefgh",
    "it's",
    'a "b"',
    "back\\slash",
    "x y",
    "\n\t\x7f",
    "é",
    "\xa0",
    "能量",
    "😀",
    "([",
    "n" * 255,
]


@dataclass(frozen=True)
class Type:
    kind: str
    name: str
    scalar: str = ""  # of an id or a range
    fields: tuple[tuple[str, "Type", tuple[int, ...]], ...] = ()

    @property
    def dtype(self) -> np.dtype:
        if self.kind == "record":
            return np.dtype([(name, *each.cell(shape)) for name, each, shape in self.fields], align=True)
        if self.kind == "range":
            return np.dtype([("begin", self.scalar), ("end", self.scalar)], align=True)
        return np.dtype("S1" if self.kind == "char" else self.scalar or self.name)

    def cell(self, shape):
        """NumPy's type and shape for an array of this type."""
        return (
            (np.dtype(f"S{shape[-1]}"), shape[:-1]) if shape and self.kind == "char" else (self.dtype, shape)
        )

    def schema(self):
        definitions = []
        name = self._define(definitions, {})
        return definitions or name

    def _define(self, definitions, places):
        if self.kind in ("number", "bool", "char"):
            return self.name
        if id(self) not in places:
            dtype = self.dtype
            entry = {
                "name": self.name,
                "kind": self.kind,
                "bytes": dtype.itemsize,
                "alignment": dtype.alignment,
            }
            if self.kind == "id":
                entry["scalar"] = self.scalar
            elif self.kind == "range":
                index = places[self.name, len(places)] = Type("id", "end_id", self.scalar)  # keeps it alive
                entry["index"] = index._define(definitions, places)
            else:
                entry["fields"] = [
                    {"name": name, "type": each._define(definitions, places), "offset": dtype.fields[name][1]}
                    | ({"shape": list(shape)} if shape else {})
                    for name, each, shape in self.fields
                ]
            places[id(self)] = len(definitions)
            definitions.append(entry)
        return places[id(self)]


BOOL, CHAR = Type("bool", "bool"), Type("char", "char")


def number(name):
    return Type("number", name)


def record(name="r", /, **fields):
    """A field is a type, or a type and a shape."""
    return Type(
        "record", name, "", tuple((k, *(v if isinstance(v, tuple) else (v, ()))) for k, v in fields.items())
    )


def random_field(rng: random.Random, name, depth):
    shape = tuple(rng.randint(1, 3) for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])))
    if depth > 0 and rng.random() < 0.3:
        return name, random_record(rng, depth - 1), shape[:2]
    links = [Type(kind, f"part_{kind}", scalar) for kind in ("id", "range") for scalar in ("int32", "int64")]
    return name, rng.choice([*map(number, NUMBERS), *links, BOOL, BOOL, CHAR, CHAR]), shape


def random_record(rng: random.Random, depth=3):
    fields = tuple(random_field(rng, name, depth) for name in rng.sample(NAMES, rng.randint(1, 6)))
    return Type("record", rng.choice(["hit", "float32", *NAMES]), "", fields)


def random_values(rng: random.Random, dtype, count):
    """Any bytes, also in bools and padding."""
    return np.frombuffer(rng.randbytes(count * dtype.itemsize), dtype)


def assign(target, source):
    """Copies by name, and leaves padding alone."""
    for name in target.dtype.names or ():
        assign(target[name], source[name])
    if not target.dtype.names:
        with np.errstate(invalid="ignore"):
            target[...] = source.view("u1") != 0 if source.dtype == bool else source


@dataclass
class Tool:
    build: Path
    folder: Path

    def run(self, command, *contents):
        """Each of the contents is bytes, or something to write as JSON."""
        paths = [self.folder / str(k) for k in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        result = subprocess.run([self.build / "tests/io/type_tool", command, *paths], capture_output=True)
        assert result.returncode in (0, 1), result.stderr
        return result

    def output(self, command, *contents) -> bytes:
        result = self.run(command, *contents)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, command, *contents) -> str:
        result = self.run(command, *contents)
        message = result.stderr.decode(errors="replace")
        assert result.returncode == 1 and "IST_" in message, message
        return message
