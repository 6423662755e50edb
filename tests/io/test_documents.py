"""Documents against NumPy and zipfile, and against a reader and a writer that follow docs/format.md."""

import hashlib
import io
import json
import random
import resource
import shutil
import signal
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from document_reader import MANIFEST, escaped, members_of_entry, read_document
from stored_types import NAMES, assign, number, random_field, random_record, random_values, record

VERSION_1 = Path(__file__).parent / "fixtures/version_1.npz"


@pytest.fixture
def tool(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **options):
        return subprocess.run([build / "tests/io/copy_document", *arguments], capture_output=True, **options)

    return run


@pytest.fixture
def copy(tool):
    """Copies a file to out.npz, and gives the list of its entries."""

    def run(source, *arguments):
        result = tool(source, "out.npz", *arguments)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.decode().splitlines()

    return run


@pytest.fixture
def refusal(tool):
    def run(*arguments):
        result = tool(*arguments)
        assert result.returncode == 1
        [message] = result.stderr.decode(errors="replace").splitlines()
        return message

    return run


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(members, **options):
    with zipfile.ZipFile("in.npz", "w", **options) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "in.npz"


def write_entries(entries, members):
    manifest = json.dumps({"format": "isthmus", "version": 1, "entries": entries})
    return write_zip({MANIFEST: manifest} | {name + ".npy": npy(a) for name, a in members.items()})


def array_entry(name, array, preferred_device="cpu"):
    entry = {"name": name, "kind": "array", "count": len(array), "type": array.dtype.name}
    return entry | {"preferred_device": preferred_device}


def write_document(arrays, preferred_device="cpu"):
    entries = [array_entry(name, array, preferred_device) for name, array in arrays.items()]
    return write_entries(entries, {escaped(name): array for name, array in arrays.items()})


def edit(change):
    """Writes the fixture anew, after `change` has had its manifest, its entries by name, and its members."""
    members = members_of(VERSION_1)
    manifest = json.loads(members[MANIFEST])
    change(manifest, {entry["name"]: entry for entry in manifest["entries"]}, members)
    return write_zip(members | {MANIFEST: json.dumps(manifest)})


def assert_is_version_1(path="out.npz"):
    """It compares contents, since a later writer may spell them otherwise."""
    assert read_document(path) == read_document(VERSION_1)


def test_the_file_of_version_1_never_changes():
    """It stands for the files that users have. A new feature or version gets another beside it."""
    digest = hashlib.sha256(VERSION_1.read_bytes()).hexdigest()
    assert digest == "1ccb0007cc2b9250688fc3f13befd8bcce193fb872abcc4eace8140e5712aaf8"


def random_entry(rng, name):
    kind = rng.choice(["array", "table", "image"])
    item = random_record(rng, 2) if kind == "table" else random_field(rng, "", rng.randrange(3))[1]
    entry = {"name": name, "kind": kind, "type": item.schema()}
    entry["preferred_device"] = rng.choice(["cpu", "emu", "cuda:7", "", "é"])
    if kind != "image":
        return entry | {"count": rng.choice([0, 1, 5])}
    size, spacing, origin = [1, 2, 3], [5e-324, 1 / 3, 1e300], [-0.0, -1e22, rng.random()]
    return entry | {"grid": {"size": rng.sample(size, 3), "spacing": spacing, "origin": origin}}


@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_a_load_and_a_save_lose_nothing(copy, seed):
    rng = random.Random(seed)
    entries = [random_entry(rng, f"{k}{rng.choice(NAMES)[:9]}") for k in range(100)]
    members = {}
    for name, dtype, shape in (member for entry in entries for member in members_of_entry(entry)):
        members[name] = np.zeros(shape, dtype)
        assign(members[name], random_values(rng, dtype, members[name].size).reshape(shape))
    copy(write_entries(entries, members))
    assert read_document("out.npz") == read_document("in.npz")


def test_any_record_may_be_stored_as_raw_bytes(copy):
    entry = {"name": "a", "kind": "array", "count": 1, "type": record(x=number("int16")).schema()}
    copy(write_entries([entry], {"a": np.frombuffer(b"\1\2", "V2")}))
    with np.load("out.npz") as document:
        assert document["a"]["x"] == 0x201


def test_numpy_sees_natural_arrays():
    steps = np.arange(1, 19).reshape(2, 1, 3, 3)
    hit = np.dtype([("layer", "S1"), ("energy", "f8")], align=True)
    expected = {
        "numbers": np.array([-(2**63), -1, 0, 2**63 - 1]),
        "run 7%2Fhits": np.array([(b"a", 1.5), (b"b", -2.25)], hit),
        "events/run": np.int32([7, 8]),
        "events/e": np.float32([0.5, 0.25]),
        "events/at": np.array([(1, 2), (3, 4)], [("x", "f4"), ("y", "f4")]),
        "events/seed": np.int32([-1, 0]),
        "events/tag": np.array([b"mu", b"e"], "S3"),
        "events/is_good": np.array([True, False]),
        "none/x": np.float32([]),
        "none/y": np.float32([]),
        "mask": np.arange(6, dtype="u1").reshape(2, 1, 3),
        "flöw/density": np.float32(steps[..., 0]),
        "flöw/velocity": np.int16(steps[..., 1:]),
        "matter/elements": np.array([(1, 1), (12, 6), (16, 8)], [("mass", "f4"), ("z", "i4")]),
        "matter/elements.names": np.frombuffer("hydrogen\0\0oxygène\0".encode(), "u1"),
        "matter/mixtures": np.array([((0, 1),), ((1, 3),)], [("of", [("begin", "i4"), ("end", "i4")])]),
        "matter/gain.knots": np.float32([0.5, 1.5]),
        "matter/gain.scale": np.int16(-3),
        "matter/world": np.int32(1),
        "matter/unused": np.float64([]),
    }
    with np.load(VERSION_1) as document:
        assert document.files == [MANIFEST, *expected]
        for name, array in expected.items():
            np.testing.assert_array_equal(document[name], array, strict=True)
        mask = json.loads(document[MANIFEST])["entries"][4]
    assert mask["grid"] == {"size": [3, 1, 2], "spacing": [0.1, 1, 4], "origin": [-1, 0, 1e9]}


@pytest.mark.parametrize("wide_from", [2**40, 7000, 200, 21, 0])
def test_zip64_reads_back_and_data_is_aligned(copy, wide_from):
    copy(VERSION_1, str(wide_from))
    content = Path("out.npz").read_bytes()
    assert (b"PK\6\6" in content) == (wide_from < len(content))
    assert_is_version_1()
    with zipfile.ZipFile("out.npz") as archive:
        for member in archive.infolist()[1:]:
            start = (
                member.header_offset + 30 + sum(struct.unpack_from("<HH", content, member.header_offset + 26))
            )
            assert start % 64 == 0
            assert (10 + struct.unpack_from("<H", content, start + 8)[0]) % 64 == 0
    copy("out.npz")
    assert_is_version_1()


def test_a_file_past_4_gib_reads_back(copy, tool, full_size):
    if not full_size:
        pytest.skip("it takes 9 GiB of disk, and so needs --full-size")
    large = np.arange(2**29 + 5)
    try:
        np.savez("in.npz", large=large, after=np.int8([1, 2]))
        assert copy("in.npz") == [f"array large {len(large)}", "array after 2"]
        Path("in.npz").unlink()
        assert tool("out.npz").returncode == 0
        with np.load("out.npz") as document:
            assert list(document["after"]) == [1, 2]
            assert np.array_equal(document["large"], large)
    finally:
        for path in Path().glob("*.npz"):
            path.unlink()


def test_a_file_past_65535_members_reads_back(copy, tool, full_size):
    if not full_size:
        pytest.skip("it is slow, and so needs --full-size")
    np.savez("in.npz", **{f"a{k}": np.int32([k]) for k in range(70_000)})
    assert len(copy("in.npz")) == 70_000
    assert tool("out.npz").returncode == 0
    with np.load("out.npz") as document:
        assert len(document.files) == 70_001
        assert document["a69999"] == 69_999


def test_any_names_stay_apart_and_within_the_folder(copy):
    names = ["a", "a.npy", "a.NPY", "a/b", "a%2Fb", "..", ".", "../up", "/root", "C:\\x", "a.", "a ", "v1.2"]
    names += [MANIFEST, 'q"\t', "密度 🌋", "n" * 250, "x.npy.npy", "x.jsonl"]
    assert len(copy(write_document({name: np.int8([k]) for k, name in enumerate(names)}))) == len(names)
    with np.load("out.npz") as document:
        assert [entry["name"] for entry in json.loads(document[MANIFEST])["entries"]] == names
        assert [document[escaped(name)][0] for name in names] == list(range(len(names)))
        assert {"v1.2", "密度 🌋", "%2E.%2Fup", "isthmus%2Ejson"} < set(document.files)
        document.zip.extractall("unzipped")
        assert {path.name for path in Path("unzipped").iterdir()} == set(document.zip.namelist())


@pytest.mark.parametrize(
    ("saved", "kept"), [("abacus:3", "abacus:3"), ("auto", "auto"), ("emu", "emu"), ("é" * 40, "é" * 15)]
)
def test_no_preference_fails_a_load(copy, monkeypatch, saved, kept):
    monkeypatch.setenv("ISTHMUS_DEVICE", "abacus")
    monkeypatch.setenv("ISTHMUS_RESOURCE", "pool(host)")  # which cannot serve emu
    copy(write_document({"a": np.int8([1])}, saved))
    assert json.loads(members_of("out.npz")[MANIFEST])["entries"][0]["preferred_device"] == kept


def test_checksums_are_right_at_every_length(copy):
    noise = np.random.default_rng(0).integers(0, 256, 600_000, "u1")
    arrays = {str(length): noise[:length] for length in [*range(130), len(noise)]}
    copy(write_document(arrays))
    with np.load("out.npz") as document:
        assert all(np.array_equal(document[name], array) for name, array in arrays.items())


def test_bools_and_padding_are_cleaned(copy):
    def change(manifest, entries, members):
        members["events/is_good.npy"] = members["events/is_good.npy"][:-2] + b"\7\0"
        members["run 7%2Fhits.npy"] = members["run 7%2Fhits.npy"].replace(b"a\0\0\0", b"a\1\2\3")

    copy(edit(change))
    assert_is_version_1()


# Other writers


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpys_files_load_as_arrays_with_their_shapes(copy, save, seed):
    rng = np.random.default_rng(seed)
    packed = np.dtype([("n", "u1"), ("x", ">f8", 2), ("tag", "S3")])
    arrays = {
        "cube": rng.random((3, 4, 5)),
        "fortran": np.asfortranarray(rng.integers(0, 999, (37, 1, 50, 41))),
        "swapped": rng.random((300, 400)).astype(">f4").T,
        "scalar": np.array(3, "u2"),
        "empty": np.zeros((0, 7), order="F"),
        "flags": rng.random(9) < 0.5,
        "records": np.array([(k % 256, (k, -k), b"ab") for k in range(20_000)], packed),
        "zeros": np.zeros(1_000_000, "u1"),
        "skewed": rng.geometric(0.3, 300_000).astype("u1"),
        "periodic": np.concatenate([np.tile(rng.integers(0, 256, n, "u1"), 9) for n in (2, 7, 8, 9, 30_000)]),
    }
    save("in.npz", **arrays, phases=np.complex64([1, 2]))
    *listed, unsupported = copy("in.npz")
    assert listed == [" ".join(["array", name, *map(str, array.shape)]) for name, array in arrays.items()]
    assert unsupported.startswith("unsupported phases 2: ") and "complex" in unsupported
    with np.load("out.npz") as document:
        for name, array in arrays.items():
            assert np.array_equal(document[name], array.ravel()), name


@pytest.mark.parametrize("level", [0, 1, 9])
def test_a_document_that_was_zipped_again_is_the_same(copy, level):
    members = {"events/": b"", "notes.txt": b"mine"} | dict(reversed(members_of(VERSION_1).items()))
    with zipfile.ZipFile(
        write_zip(members, compression=zipfile.ZIP_DEFLATED, compresslevel=level), "a"
    ) as archive:
        archive.comment = b"a comment"
    copy("in.npz")
    assert_is_version_1()


def test_info_zips_streamed_archive_is_the_same(copy):
    if not (shutil.which("zip") and shutil.which("unzip")):
        pytest.skip("zip and unzip are not installed")
    copy(VERSION_1, "0")
    subprocess.run("unzip -q out.npz -d d && cd d && zip -qr - . | cat >../in.npz", shell=True, check=True)
    copy("in.npz")
    assert_is_version_1()


def test_pipes_serve_as_files(tool):
    tool(VERSION_1, "out.npz")
    result = tool("-", "/dev/stdout", input=VERSION_1.read_bytes())
    assert Path("out.npz").read_bytes() in result.stdout


def test_what_a_later_library_adds_is_passed_over(copy):
    def change(manifest, entries, members):
        manifest["author"] = {"name": "someone"}
        entries["mask"]["unit"] = entries["mask"]["grid"]["unit"] = "mm"
        manifest["entries"].append({"name": "surface", "kind": "mesh"})
        members["surface/vertices.npy"] = npy(np.zeros(3))

    assert copy(edit(change))[-1].startswith("unsupported surface: its kind is 'mesh'")
    assert_is_version_1()


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("float16", "'float16'"),
        ([{"name": "float16", "kind": "number", "scalar": "float16", "bytes": 2, "alignment": 2}], "scalar"),
        ([{"name": "u", "kind": "union", "bytes": 2, "alignment": 2}], "'union'"),
        (record(x=(number("int8"), (1, 1, 1, 1))).schema(), "the limit is 3"),
    ],
)
def test_a_later_type_leaves_the_other_entries_readable(copy, schema, cause):
    added = {"name": "later", "kind": "array", "count": 0, "type": schema}
    listed = copy(edit(lambda manifest, entries, members: manifest["entries"].append(added)))
    assert listed[-1].startswith("unsupported later") and cause in listed[-1]
    assert_is_version_1()


@pytest.mark.parametrize("name", ["float16", "bfloat16", "complex64", "int128", "address"])
def test_no_name_becomes_built_in(copy, name):
    inner = record(name, x=number("int8"))
    schema = record(y=inner).schema()
    schema[-1]["fields"][0]["type"] = name
    entry = {"name": "a", "kind": "table", "count": 1, "preferred_device": "cpu", "type": schema}
    copy(write_entries([entry], {"a/y": np.zeros(1, inner.dtype)}))
    assert read_document("out.npz") == read_document("in.npz")


def test_a_member_that_is_no_array_leaves_numpys_others_readable(copy):
    listed = copy(write_zip({"__MACOSX/._a.npy": bytes(30), "a.npy": npy(np.int8([1]))}))
    assert listed[0].startswith("unsupported __MACOSX/._a: this is not an .npy file")
    assert listed[1:] == ["array a 1"]


# Refusals


def names(text):
    return {"matter/elements.names.npy": npy(np.frombuffer(text.ljust(19, b"x"), "u1"))}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m, e, z: m.update(version=2, entries=0), "format version 2, and needs a newer library"),
        (lambda m, e, z: m.update(format="other"), "the format is 'other'"),
        (lambda m, e, z: e["mask"].update(name="numbers"), "two entries are named 'numbers'"),
        (lambda m, e, z: e["mask"].update(name=""), "a name of 0 bytes"),
        (lambda m, e, z: e["mask"].pop("type"), "lacks 'type'"),
        (lambda m, e, z: e["matter"]["type"][-1].update(bytes=2**30), "its members fill 76 of its"),
        (lambda m, e, z: e["mask"]["grid"].update(spacing=[1, 0, 1]), "spacing along y must be positive"),
        (
            lambda m, e, z: e["mask"]["grid"].update(size=[2, 1, 3]),
            "shape is (2, 1, 3), but must be (3, 1, 2)",
        ),
        (lambda m, e, z: e["numbers"].update(count=2**62), "numbers.npy: it should hold 4611686018427387904"),
        (lambda m, e, z: e["numbers"].update(type="float64"), "numbers.npy: the array's type is '<i8'"),
        (lambda m, e, z: e["numbers"].update(kind="table"), "a table's rows are records"),
        (lambda m, e, z: e["numbers"].update(type=e["matter"]["type"]), "entry 'numbers'"),
        (lambda m, e, z: e["matter"].update(type="int8"), "int8 is no view of params"),
        (lambda m, e, z: e["matter"]["collections"].pop("gain.knots"), "gain.knots"),
        (lambda m, e, z: z.pop("events/e.npy"), "events/e.npy: the archive lacks this member"),
        (lambda m, e, z: z.update({"mask.npy": z["mask.npy"] + b"!"}), "6 values of 1 bytes, but has 7"),
        (lambda m, e, z: z.update({"matter/world.npy": npy(np.int32(2))}), "matter.world"),
        (lambda m, e, z: z.update(names(b"a\0\0a\0")), "item 0 is named 'a' already"),
        (lambda m, e, z: z.update(names(b"a\0")), "has 3 items, but 1 names"),
    ],
)
def test_a_document_that_contradicts_itself_is_refused(refusal, change, cause):
    message = refusal(edit(change), "out.npz")
    assert message.startswith("IST_BAD_DATA: in.npz: ") and cause in message


def flipped(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda c: b"", "the file is empty"),
        (lambda c: npy(np.zeros(3)), "it is no .npz file"),
        (lambda c: c[:-1], "the file is cut off"),
        (lambda c: c[:100] + c[101:], "its directory is not where"),
        (lambda c: flipped(c, c.index(b"entries")), "isthmus.json: it is damaged: its checksum is"),
        (lambda c: flipped(c, c.rindex(MANIFEST.encode())), "header disagrees with the directory"),
        (lambda c: flipped(c, c.index(b"NUMPY")), "numbers.npy: it is damaged: its checksum is"),
        (lambda c: flipped(c, c.index(b"hydrogen")), "elements.names.npy: it is damaged: its checksum is"),
        (lambda c: flipped(c, c.rindex(b"PK\1\2") + 8), "is encrypted"),
        (lambda c: flipped(c, c.rindex(b"PK\1\2") + 10), "compressed by method 1"),
        (lambda c: flipped(c, c.index(b"PK\1\2") + 22), "overlaps what follows it"),
        (lambda c: c.replace(b"none/y", b"none/x"), "two members named 'none/x.npy'"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(refusal, damage, cause):
    Path("in.npz").write_bytes(damage(VERSION_1.read_bytes()))
    for message in refusal("in.npz"), refusal("in.npz", "out.npz"):
        assert message.startswith("IST_BAD_DATA: in.npz: ") and cause in message


def test_opening_reads_only_the_directory_and_the_manifest(tool):
    content = VERSION_1.read_bytes()
    start, end = content.index(b"PK\3\4", 1), content.index(b"PK\1\2")
    Path("in.npz").write_bytes(content[:start] + bytes(end - start) + content[end:])
    assert tool("in.npz").stdout == tool(VERSION_1).stdout != b""


def test_a_claim_that_no_compression_could_meet_is_refused(refusal):
    np.savez_compressed("in.npz", a=np.zeros(9))
    content = bytearray(Path("in.npz").read_bytes())
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, 2**31)
    Path("in.npz").write_bytes(content)
    assert "cannot hold 2147483648 bytes" in refusal("in.npz")


@pytest.mark.parametrize("is_killed", [True, False])
@pytest.mark.parametrize("limit", [10, 1_500_000, 3_000_200])
def test_a_save_that_is_killed_or_has_no_room_leaves_the_old_file(tool, limit, is_killed):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    np.savez("in.npz", a=np.zeros(3_000_000, "u1"))
    shutil.copyfile(VERSION_1, "out.npz")
    result = tool("in.npz", "out.npz", preexec_fn=limit_files)
    assert result.returncode == (-signal.SIGXFSZ if is_killed else 1)
    assert is_killed or b"out.npz: cannot write: File too large" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["in.npz", "out.npz"]
    assert Path("out.npz").read_bytes() == VERSION_1.read_bytes()


def test_a_full_device_is_reported(refusal):
    assert refusal(VERSION_1, "/dev/full") == "IST_IO_ERROR: /dev/full: cannot write: No space left on device"
