import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
BLOCK = ("--threads", "256", "--registers", "40", "--shared", "0")


def answer(isthmus, *arguments):
    return json.loads(isthmus.run("occupancy", *arguments, "--json").stdout)


def test_the_answer_is_given_as_json_and_as_text(isthmus):
    result = answer(isthmus, "--arch", "9.0", *BLOCK)
    assert (result["blocks_per_sm"], result["warps_per_sm"], result["occupancy"]) == (6, 48, 0.75)
    assert (result["limited_by"], result["best_block_size"], result["reason"]) == (["registers"], 256, None)
    assert result["blocks_allowed"] == {"warps": 8, "registers": 6, "shared_memory": 228, "blocks": 32}
    assert answer(isthmus, "--arch", "sm_90", *BLOCK) == result
    text = isthmus.run("occupancy", "--arch", "90", *BLOCK).stdout
    assert re.search(r"Blocks per SM +6\nOccupancy +75%, 48 of 64 warps\nLimited by +registers\n", text)
    assert "1024 bytes of shared memory, after rounding and the driver's share" in text
    assert "driver" not in isthmus.run("occupancy", "--arch", "7.5", *BLOCK).stdout


def test_shared_memory_may_have_a_unit(isthmus):
    for size, count in ("48KiB", 49152), ("48K", 49152), ("48 k", 49152), ("7B", 7), ("1MiB", 1 << 20):
        assert answer(isthmus, "--arch", "9.0", "--shared", size)["shared_bytes"] == count


def test_without_a_gpu_the_message_names_the_way_out(isthmus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert re.search("no GPU can be used.*as in --arch 9.0", isthmus.refusal("occupancy"))
    assert re.search("no GPU can be used.*--arch with --registers", isthmus.refusal("occupancy", "--builtin"))
    assert re.search("missing.c.*No such file", isthmus.refusal("occupancy", "missing.c"))
    monkeypatch.setenv("ISTHMUS_DEVICE", "emu")
    assert "ISTHMUS_DEVICE names emu:0" in isthmus.refusal("occupancy")


def test_a_block_that_cannot_launch_is_an_answer(isthmus):
    result = answer(isthmus, "--arch", "1.3", "--threads", "1024")
    assert (result["blocks_per_sm"], result["limited_by"]) == (0, ["warps"])
    assert result["blocks_allowed"]["registers"] is None
    assert result["reason"] in isthmus.run("occupancy", "--arch", "1.3", "--threads", "1024").stdout


@pytest.mark.parametrize(
    ("swept", "least", "most"), [("threads", 1, 1024), ("registers", 1, 255), ("shared", 0, 99 << 10)]
)
def test_a_sweep_covers_its_range_with_the_single_answers(isthmus, swept, least, most):
    arguments = ("--arch", "8.6", *BLOCK)
    steps = answer(isthmus, *arguments, "--sweep", swept)["sweep"]
    assert [step["from"] for step in steps] == [least] + [step["to"] + 1 for step in steps[:-1]]
    assert steps[-1]["to"] == most
    for step in steps[:: 1 + len(steps) // 8]:
        for end in ("from", "to"):
            single = answer(isthmus, *arguments, f"--{swept}", str(step[end]))
            assert single["blocks_per_sm"] == step["blocks_per_sm"]
    chart = isthmus.run("occupancy", *arguments, "--sweep", swept).stdout
    bars = re.findall(r"\|(#*) *\|", chart)
    assert [len(bar) for bar in bars] == [-(-32 * step["warps_per_sm"] // 48) for step in steps]
    assert chart.count("\n>") == 1


def test_the_limits_on_blocks_and_threads_are_those_of_ptxas(isthmus):
    """It warns of a kernel that asks for more resident blocks than a multiprocessor can have."""
    if not (shutil.which("ptxas") and shutil.which("nvcc")):
        pytest.skip("the CUDA toolkit is not installed")
    listed = subprocess.run(["nvcc", "--list-gpu-arch"], capture_output=True, text=True, check=True).stdout
    release = re.search(r"release (\d+)", subprocess.check_output(["nvcc", "--version"], text=True))
    if not release or int(release[1]) < 13:
        pytest.skip("it needs the ptxas of CUDA 13")
    for arch in [arch for arch in re.findall(r"\d+", listed) if int(arch) in (*range(104), 110, 120, 121)]:
        entries = []
        for threads in (32, 128):
            blocks = answer(isthmus, "--arch", arch, "--threads", str(threads))["blocks_per_sm"]
            entries += [
                f".entry {name}{threads}() .maxntid {threads} .minnctapersm {count} {{ ret; }}\n"
                for name, count in (("fits", blocks), ("passes", blocks + 1))
            ]
        isthmus.write("k.ptx", f".version 9.0\n.target sm_{arch}\n.address_size 64\n" + "".join(entries))
        said = subprocess.run(["ptxas", f"-arch=sm_{arch}", "k.ptx"], **isthmus.settings({})).stderr
        assert set(re.findall(r"entry (\w+) is out of range", said)) == {"passes32", "passes128"}, arch


def test_every_program_of_the_libraries_is_listed(isthmus, fake_gpu):
    declared = set()
    for path in [*(ROOT / "src").rglob("*.[ch]"), *(ROOT / "geometry").rglob("*.[ch]")]:
        declared |= set(re.findall(r"IST_DECLARE_PROGRAM\((\w+)\)", path.read_text()))
    kernels = answer(isthmus, "--builtin")
    assert {kernel["program"] for kernel in kernels} == declared
    lines = isthmus.run("occupancy", "--builtin").stdout.splitlines()[1:]
    assert [line.split()[0] for line in lines] == [f"{k['program']}/{k['kernel']}" for k in kernels]
    assert answer(isthmus, "--kernel", "isti_float_pass/find_first") in kernels
    assert "as in isti_float_pass/find_any" in isthmus.refusal("occupancy", "--kernel=find_any", status=2)
    assert "no kernel 'saxpy'" in isthmus.refusal("occupancy", "--kernel=saxpy", status=2)


def test_a_source_that_is_no_text_is_refused(isthmus, fake_gpu):
    isthmus.write("kernel.c", b"int x;\0")
    assert "zero byte" in isthmus.refusal("occupancy", "kernel.c")
    assert "missing.c" in isthmus.refusal("occupancy", "missing.c")


def test_a_source_is_compiled_for_a_gpu_and_refused_elsewhere(isthmus, device, monkeypatch):
    monkeypatch.setenv("ISTHMUS_CACHE", "off")
    source = ROOT / "examples" / "saxpy_kernel.c"
    if not device.startswith("cuda"):
        assert "has no multiprocessors" in isthmus.refusal("occupancy", source, "--device", device)
        return
    [saxpy] = answer(isthmus, source, "--device", device)
    assert (saxpy["kernel"], saxpy["block_size"], saxpy["occupancy"]) == ("saxpy", 256, 1)
    isthmus.write(
        "tile.cu",
        "template <int N> __global__ void flip(int *a) { __shared__ int s[N];"
        " s[threadIdx.x] = a[threadIdx.x]; __syncthreads(); a[threadIdx.x] = s[N - 1 - threadIdx.x]; }",
    )
    flip = answer(isthmus, "tile.cu", "--kernel", "flip<10000>", "--threads", "64", "--device", device)
    assert flip["shared_bytes"] >= 40000
    assert flip["limited_by"] == ["shared_memory"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--arch", "hopper"], "'hopper' is no compute capability"),
        (["--arch", "4.0"], "unknown compute capability 4.0"),
        (["--arch", "9.0", "--threads", "0"], "--threads must be a whole number from 1"),
        (["--arch", "9.0", "--shared", "-1"], "--shared must be a size below 4 GiB"),
        (["--arch", "9.0", "--shared", "4096M"], "--shared must be a size below 4 GiB"),
        (["--arch", "9.0", "--shared", "48KB"], "such as 49152, 48KiB or 48K, not '48KB'"),
        (["--arch", "9.0", "--shared", "K"], "not 'K'"),
        (["--arch", "12"], "'12' is ambiguous; write 12.0 or 1.2"),
        (["9.0"], "write --arch 9.0"),
        (["--arch", "9.0", "--sweep", "warps"], "--sweep must be threads, registers or shared"),
        (["--arch", "9.0", "--device", "cuda"], "--arch cannot be used with --device"),
        (["--arch", "9.0", "a.c"], "cannot be used with --arch"),
        (["a.c", "--builtin"], "--builtin cannot be used with SOURCE"),
        (["a.cu"], "needs --kernel"),
        (["--builtin", "--sweep", "threads"], "name it with --kernel"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(isthmus, arguments, words):
    assert words in isthmus.refusal("occupancy", *arguments, status=2)
