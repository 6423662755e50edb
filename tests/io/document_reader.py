"""A reader of documents that knows only docs/format.md."""

import io
import json
import re
import zipfile

import numpy as np

MANIFEST = "isthmus.json"
BUILT_IN = ["bool", "char", "float32", "float64"]
BUILT_IN += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def escaped(name):
    special = r'[\x00-\x1f\x7f%/\\:*?"<>|]|\A\.|[. ]\Z|\.(?=(?i:npy|json)\Z)'
    return re.sub(special, lambda found: f"%{ord(found[0]):02X}", name, flags=re.ASCII)


def resolve(schema):
    """Gives the type as a tree, in which definitions take the places of references."""
    earlier = []

    def find(reference):
        if isinstance(reference, int):
            return earlier[reference]
        if reference in BUILT_IN:
            return {"kind": reference if reference in ("bool", "char") else "number", "scalar": reference}
        return next(each for each in earlier if each["name"] == reference)

    def link(item):
        return item | {key: find(item[key]) for key in ("type", "index") if key in item}

    if isinstance(schema, str):
        return find(schema)
    for definition in schema:
        earlier.append(link(definition) | {"fields": [link(each) for each in definition.get("fields", [])]})
    return earlier[-1]


def form(item, shape=()):
    """NumPy's type and shape for an array of items."""
    kind, shape = item["kind"], tuple(shape)
    if kind == "char":
        return np.dtype(f"S{shape[-1] if shape else 1}"), shape[:-1]
    if kind == "range":
        return np.dtype([(end, "<" + form(item["index"])[0].str[1:]) for end in ("begin", "end")]), shape
    if kind != "record":
        return np.dtype("bool" if kind == "bool" else item["scalar"]).newbyteorder("<"), shape
    layout = {
        "names": [field["name"] for field in item["fields"]],
        "offsets": [field["offset"] for field in item["fields"]],
        "formats": [form(field["type"], field.get("shape", ())) for field in item["fields"]],
    }
    return np.dtype(layout | {"itemsize": item["bytes"]}), shape


def members_of_group(entry, stem, group, prefix=""):
    for field in group["fields"]:
        path = prefix + field["name"]
        name = f"{stem}/{escaped(path)}"
        if field.get("role") == "collection":
            collection = entry["collections"][path]
            yield name, form(field["type"])[0], (collection["count"],)
            if collection.get("name_bytes"):
                yield name + ".names", np.dtype("u1"), (collection["name_bytes"],)
        elif field["type"]["kind"] == "params":
            yield from members_of_group(entry, stem, field["type"], path + ".")
        else:
            yield name, form(field["type"])[0], ()


def members_of_entry(entry):
    """Gives each member's name without .npy, its type and its shape."""
    stem, item = escaped(entry["name"]), resolve(entry["type"])
    if entry["kind"] == "params":
        yield from members_of_group(entry, stem, item)
        return
    shape = tuple(entry["grid"]["size"][::-1]) if entry["kind"] == "image" else (entry["count"],)
    if entry["kind"] == "array" or item["kind"] != "record":
        yield stem, form(item)[0], shape
        return
    for field in item["fields"]:
        dtype, inner = form(field["type"], field.get("shape", ()))
        yield f"{stem}/{escaped(field['name'])}", dtype, shape + inner


def describe(entry):
    """All that version 1 says of an entry, however it is spelt."""
    keys = ("name", "kind", "count", "preferred_device")
    grid = entry.get("grid") and [entry["grid"][key] for key in ("size", "spacing", "origin")]
    return [entry.get(key) for key in keys], grid, resolve(entry["type"])


def read_document(path):
    """Gives the entries' descriptions, and the type, the shape and the bytes of each of their members."""
    members = {}
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
        assert (manifest["format"], manifest["version"]) == ("isthmus", 1)
        for entry in manifest["entries"]:
            for name, dtype, shape in members_of_entry(entry):
                content = archive.read(name + ".npy")
                array = np.load(io.BytesIO(content), max_header_size=2**20)
                assert (array.dtype, array.shape) == (dtype, shape), name
                members[name] = dtype, shape, content[len(content) - array.nbytes :]
    return [describe(entry) for entry in manifest["entries"]], members
