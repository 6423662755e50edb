import json
import math
import struct
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest
import trace_oracle as oracle
from memory.instruments.trace_reader import ALLOCATE, END, REFUSAL, read_trace
from trace_writer import BASE, DOWN, KIB, MIB, UP, Writer, encode, page_data, random_trace

SEED = Path(__file__).parents[2] / "fuzz/seeds/trace/whole.trace"
COLOURS = 12
POINT_NUMBERS = 3 + COLOURS
HOSTILE = b'</script><!--<img src=x onerror="alert(1)">@DATA@\x1b[2J\xc2\x9b\xff\\'


def rows(numbers, width):
    return [numbers[i : i + width] for i in range(0, len(numbers), width)]


def check_moment(moment, state, regions, labels):
    gaps = oracle.gaps(state, regions)
    assert (moment["live"], moment["blocks"]) == (state.live, len(state.blocks))
    assert moment["gaps"][:3] == [len(gaps), sum(gaps), max(gaps, default=0)]

    def offset(address):
        return sum(min(end, address) - start for start, end in regions if start <= address)

    blocks = sorted(state.blocks, key=lambda b: b.address)
    assert rows(moment["runs"], 5) == [
        [offset(b.address), b.size, 0, 1, labels.index(b.label)] for b in blocks
    ]


@pytest.mark.parametrize(("steps", "slots"), [(300, 20), (2500, 700)])
def test_a_random_trace_means_what_the_oracle_says(isthmus, seed, steps, slots):
    content = random_trace(seed, steps, slots)
    trace = read_trace(content)
    at = trace.calls[len(trace.calls) * 2 // 3].time
    summary, page = isthmus.report(content, f"--at={at}ns")
    assert not summary["cut_off"]
    for number, heap in enumerate(summary["heaps"]):
        states, regions = oracle.history(trace, number), oracle.regions(trace, number)
        calls = [call for call in trace.calls if call.heap == number]
        sizes = [call.size for call in calls if call.kind == ALLOCATE and not call.status]
        peak = max(states, key=lambda state: state.live)
        assert (heap["peak_live_bytes"], heap["peak_seconds"]) == (peak.live, peak.time / 1e9)
        assert (heap["live_bytes"], heap["live_blocks"]) == (states[-1].live, len(states[-1].blocks))
        samples = trace.heaps[number].reserved
        assert heap["peak_reserved_bytes"] == (max(peak.live, *samples) if samples else 0)
        assert heap["allocations"] == len(sizes)
        assert heap["failures"] == sum(call.kind == ALLOCATE for call in calls) - len(sizes)
        assert heap["refused_deallocations"] == sum(call.kind == REFUSAL for call in calls)
        leaks = {x["label"]: (x["blocks"], x["bytes"]) for x in summary["leaks"] if x["heap"] == number}
        assert leaks == oracle.leaks(states)

        chart, address_map = (page["heaps"][number][part] for part in ("chart", "map"))
        assert {t: live for t, live, *_ in rows(chart["points"], POINT_NUMBERS)}.items() >= {
            s.time: s.live for s in states[1:]
        }.items()
        assert sum(count for *_, count in rows(chart["failures"], 4)) == heap["failures"]
        assert {e: n for e, n, _ in rows(chart["sizes"], 3)} == Counter(
            math.ceil(math.log2(s)) for s in sizes
        )
        assert [int(start, 16) for start in address_map["regions"][1::2]] == [start for start, _ in regions]
        named = {moment.get("name"): moment for moment in address_map["moments"]}
        assert address_map["moments"][address_map["opening"]] is named["chosen"]
        for name, state in [("peak", peak), ("end", states[-1]), ("chosen", oracle.state_at(states, at))]:
            check_moment(named[name], state, regions, page["labels"])

    keys = ["subject", "uploads", "uploaded_bytes", "downloads", "downloaded_bytes", "turns"]
    found = sorted(tuple(row[key] for key in keys) for row in summary["traffic"])
    assert found == oracle.traffic(trace, oracle.history(trace, 0))


def test_only_repeated_changes_of_direction_bounce(isthmus):
    w = Writer()
    for step in range(10):
        for array, name, moves in [
            (1, "bounces", [(UP, MIB), (UP, MIB), (DOWN, MIB)]),
            (2, "counter", [(UP, 8), (DOWN, 8)]),
            (3, "fed, and its total read", [(UP, MIB), (DOWN, 4)]),
            (4, "only read", [(DOWN if step else UP, MIB)]),
            (10 + step, "new each step", [(UP, MIB), (DOWN, MIB)]),
        ]:
            for direction, size in moves:
                w.transfer(direction, size, BASE, array=array, name=name)
        w.label("kept")
        if step == 0:
            w.allocate(BASE + MIB, MIB)
        w.transfer(UP, KIB, BASE + MIB)
        w.transfer(DOWN, KIB, BASE + MIB + 4 * KIB)
        w.label("reused address")
        w.allocate(BASE + 2 * MIB, MIB)
        w.transfer(UP, KIB, BASE + 2 * MIB, host=0x4000)
        w.transfer(DOWN, KIB, BASE + 2 * MIB, host=0x5000)
        w.free(BASE + 2 * MIB, MIB)
        for label, hosts in [("pipeline", (0x1000, 0x2000)), ("in place", (0x3000, 0x3000))]:
            w.label(label)
            w.transfer(UP, 64 * KIB, host=hosts[0])
            w.transfer(DOWN, 64 * KIB, host=hosts[1])
    summary, _ = isthmus.report(w.end())
    bouncing = [(row["name"], row["turns"]) for row in summary["traffic"] if row["bounces"]]
    assert bouncing == [("bounces", 19), ("in place", 19), ("kept", 19)]
    assert summary["bouncing"] == 3


def traffic_rows(summary):
    keys = ["subject", "address", "uploads", "downloads", "turns", "bounces"]
    return [tuple(row[key] for key in keys) for row in summary["traffic"]]


@pytest.mark.parametrize("keeps_blocks", [False, True])
def test_a_host_buffer_that_bounces_through_several_blocks_is_one_row(isthmus, keeps_blocks):
    w = Writer()
    result = BASE + keeps_blocks * MIB
    for step in range(100):
        for address in {BASE, result} if step == 0 or not keeps_blocks else []:
            w.allocate(address, MIB)
        w.transfer(UP, MIB, BASE, host=0xA000)
        w.transfer(DOWN, MIB, result, host=0xA000)
        for address in {BASE, result} if step == 99 or not keeps_blocks else []:
            w.free(address, MIB)
    content = w.end()
    summary, _ = isthmus.report(content)
    assert traffic_rows(summary) == [("host_address", "0xa000", 100, 100, 199, True)]
    assert [finding["text"] for finding in summary["findings"]] == [
        "host address 0xa000 has transfers that changed direction 199 times, and moved 200 MiB. "
        "That is a bounce, unless unrelated buffers had that address in turn."
    ]
    assert all(e["args"]["bounces"] for e in isthmus.export(content)["traceEvents"] if e["ph"] == "X")


def test_only_a_pipeline_keeps_its_host_address_when_its_size_changes(isthmus):
    w = Writer()
    for step in range(1, 5):
        w.transfer(UP, step * KIB, host=0xA000)
        w.transfer(DOWN, step * KIB // 2, host=0xA000)
        w.transfer(UP, 2 * KIB, BASE, host=0xB000)
        w.transfer(DOWN, KIB, BASE + MIB, host=0xB000)
    assert traffic_rows(isthmus.report(w.end())[0]) == [
        ("host_address", "0xa000", 4, 4, 7, True),
        ("device_address", hex(BASE), 4, 0, 0, False),
        ("device_address", hex(BASE + MIB), 0, 4, 0, False),
    ]


def test_a_refusal_takes_back_its_free_across_another_threads_calls(isthmus):
    w = Writer()
    w.allocate(BASE, 100)
    w.free(BASE, 99)
    w.thread = 2
    w.free(BASE, 100)
    w.thread = 1
    w.refuse(BASE, 99)
    [heap] = isthmus.report(w.end())[0]["heaps"]
    assert [
        heap[key] for key in ("deallocations", "refused_deallocations", "unknown_deallocations", "live_bytes")
    ] == [1, 1, 0, 0]


def test_only_a_record_of_its_release_ends_a_heaps_blocks(isthmus):
    w = Writer("arena(emu:0)")
    w.heap("mine")
    for heap in (0, 1):
        w.allocate(BASE, 100, heap)
        w.allocate(BASE + KIB, 20, heap)
    w.clear(1)
    w.reserved(0)
    summary, _ = isthmus.report(bytes(w.content))
    assert [heap["live_bytes"] for heap in summary["heaps"]] == [120, 0]
    w.clear(0)
    content = w.end()
    assert [finding["kind"] for finding in isthmus.report(content)[0]["findings"]] == ["clean"]
    assert isthmus.replay(content, "debug(device)")["calls"] == 4


def test_a_trace_with_nothing_but_its_end_is_clean(isthmus):
    header = Writer().content
    content = bytes(header[: 16 + header[12]]) + encode(END, 2, 9, 0)
    summary, page = isthmus.report(content)
    assert (summary["cut_off"], summary["heaps"], page["heaps"]) == (False, [], [])
    assert [finding["kind"] for finding in summary["findings"]] == ["clean"]
    assert not isthmus.export(content)["otherData"]["cut_off"]


def test_a_sampled_heap_never_shows_less_reserved_than_live(isthmus):
    w = Writer()
    w.heap("unsampled")
    w.allocate(BASE, 100, heap=1)
    w.allocate(BASE, 10)
    w.reserved(24)
    w.allocate(BASE + KIB, 16)
    w.free(BASE, 10)
    content = bytes(w.content)
    summary, page = isthmus.report(content)
    assert [heap["peak_reserved_bytes"] for heap in summary["heaps"]] == [26, 0]
    curves = {h["heap"]: [p[2] for p in rows(h["chart"]["points"], POINT_NUMBERS)] for h in page["heaps"]}
    assert curves == {0: [10, 24, 26, 24], 1: [0]}
    counters = [e["args"] for e in isthmus.export(content)["traceEvents"] if e["ph"] == "C"]
    assert [each["reserved"] for each in counters if "reserved" in each] == curves[0]


def test_the_largest_leaks_have_colours_beside_the_highest_peaks(isthmus):
    w = Writer()
    w.heap("another")
    for i in range(1, 21):
        w.label(f"busy {i}")
        w.allocate(BASE, i * MIB)
        w.free(BASE, i * MIB)
    for i in range(1, 9):
        w.label(f"leak {i}")
        for heap in (0, 1):
            w.allocate(BASE + i * MIB, i * KIB, heap)
    labels = isthmus.report(w.end())[1]["labels"]
    assert labels[:COLOURS] == [f"busy {i}" for i in range(20, 14, -1)] + [
        f"leak {i}" for i in range(8, 2, -1)
    ]
    assert len(set(labels)) == 28


def test_a_stored_trace_of_version_1_keeps_its_meaning(isthmus):
    """The file has every kind of record, and one of kind 77. Neither it nor these values may change."""
    summary, page = isthmus.report(SEED.read_bytes())
    run = [summary[key] for key in ("program", "process_id", "seconds", "cut_off")]
    assert (run, page["started_ms"]) == (["solver", 4242, 27e-6, False], 1_700_000_000_000)
    expected = {
        "spec": ["pool(emu:0)", "arena(host)"],
        "device": ["emu:0", "cpu"],
        "kind": ["device", "host"],
        "allocations": [3, 2],
        "deallocations": [1, 0],
        "failures": [1, 0],
        "refused_deallocations": [1, 0],
        "unknown_deallocations": [1, 0],
        "peak_live_bytes": [3 * MIB + 956, 200],
        "peak_seconds": [11e-6, 10e-6],
        "peak_reserved_bytes": [4 * MIB, 200],
        "live_bytes": [956, 0],
    }
    assert {key: [heap[key] for heap in summary["heaps"]] for key in expected} == expected
    assert [(leak["label"], leak["bytes"]) for leak in summary["leaks"]] == [("mesh", 700), ("é<", 256)]
    assert [list(row.values()) for row in summary["traffic"]] == [
        ["a", "array", 1, 2, 8192, 2, 8192, 2e-6, 3, True],
        ["mesh", "block", hex(BASE), 1, 512, 0, 0, 5e-7, 0, False],
        ["é<", "host_address", "0x1000", 0, 0, 1, 512, 5e-7, 0, False],
        ["é<", "device_address", "0x9000", 0, 0, 1, 8, 5e-7, 0, False],
    ]
    keys = ["heap", "stream", "address", "bytes", "status"]
    assert [
        (e["ts"], e["tid"], e["name"], *map(e["args"].get, keys))
        for e in isthmus.export(SEED.read_bytes())["traceEvents"]
        if e.get("cat") == "memory"
    ] == [
        (5, 4242, "allocate: mesh", 0, 2, hex(BASE), 3 * MIB, None),
        (7, 4242, "allocate: mesh", 0, 2, "0x7f0000301000", 700, None),
        (9, 4243, "allocate: é<", 1, 1, "0x5000", 100, None),
        (10, 4243, "unseen free: é<", 1, 1, "0x5000", 100, None),
        (10, 4243, "allocate: é<", 1, 1, "0x5040", 200, None),
        (11, 4243, "allocate: é<", 0, 3, hex(BASE + 64 * MIB), 256, None),
        (12, 4243, "failed allocation: é<", 0, 2, "0x0", 8 << 30, "IST_OUT_OF_MEMORY"),
        (13, 4243, "refused free: é<", 0, 2, hex(BASE), 5, "IST_INVALID_ARGUMENT"),
        (15, 4243, "free of an unknown block: é<", 0, 2, hex(BASE + 8), 1, None),
        (24, 4243, "free: mesh", 0, 2, hex(BASE), 3 * MIB, None),
        (25, 4243, "end with the heap: é<", 1, 1, "0x5040", 200, None),
    ]
    words = isthmus.run("trace", "report", "t").stdout
    assert words.endswith("\n8.5 KiB to the device in 3 transfers, and 8.51 KiB to the host in 4 transfers\n")


@pytest.mark.parametrize(("moment", "warns"), [("99", True), ("3us", False), ("end", False)])
def test_a_moment_past_the_end_gets_a_warning(isthmus, moment, warns):
    isthmus.write("t", Writer().end())
    said = isthmus.run("trace", "report", "t", "--at", moment).stderr
    assert ("is past the trace's end at 3e-06 s" in said) == warns


def test_thinning_keeps_the_peaks_and_says_so(isthmus):
    w = Writer()
    for i in range(6000):
        size = {1234: 900 * KIB, 4321: 700 * KIB}.get(i, 256)
        w.allocate(BASE + i * KIB, size)
        w.reserved(77 * MIB if i == 2500 else 8 * MIB)
        if size > 256:
            w.free(BASE + i * KIB, size)
    _, page = isthmus.report(w.end())
    chart, address_map = page["heaps"][0]["chart"], page["heaps"][0]["map"]
    points = rows(chart["points"], POINT_NUMBERS)
    assert chart["thinned"] and address_map["thinned"] and len(points) < 6400
    assert {1234 * 256 + 900 * KIB, 4320 * 256 + 700 * KIB} <= {point[1] for point in points}
    assert max(point[2] for point in points) == 77 * MIB
    assert address_map["moments"][address_map["opening"]]["live"] == 4320 * 256 + 700 * KIB
    runs = rows(address_map["moments"][-1]["runs"], 5)
    assert len(runs) <= 2048
    assert sum(run[3] for run in runs) == 5998
    assert sum(run[1] - run[2] for run in runs) == 5998 * 256


@pytest.mark.parametrize("tail", [b"", bytes(5000), bytes(9) + b"later"])
def test_every_output_says_that_a_trace_was_cut_off(isthmus, tail):
    w = Writer()
    w.allocate(BASE, MIB)
    w.allocate(BASE + MIB, MIB)
    content = bytes(w.content[:-6] if not any(tail) else w.content) + tail
    summary, page = isthmus.report(content)
    assert summary["cut_off"] and page["cut_off"]
    assert summary["live_bytes"] == (2 * MIB if any(tail) else MIB)
    assert summary["unread_bytes"] > 0
    assert [finding["kind"] for finding in summary["findings"]] == ["cut_off", "live"]
    words = isthmus.run("trace", "report", "t").stdout
    assert "cut off" in words and "live at the cut" in words and "never freed" not in words
    assert isthmus.export(content)["otherData"]["cut_off"]
    assert isthmus.replay(content, "host")["cut_off"]
    assert "cut off" in isthmus.run("trace", "replay", "t", "host").stdout


def damaged(*record):
    w = Writer()
    place = len(w.content)
    w.record(*record)
    return w.end(), f"t: byte {place}: the trace is damaged: "


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "the file is empty"),
        (b"solid cube\n" * 9, "not a trace"),
        (b"ISTTRACE" + struct.pack("<II", 2, 0), "version 2, and this isthmus reads version 1"),
        (Writer().end()[:20], "cut off in its header"),
        (bytes(Writer().content) + encode(2, 1 << 40) + b"more", "impossible kind or length"),
        damaged(2, 0, 2),
        damaged(2, 1, 2, BASE, 100, 8, 0),
        damaged(2, 0, 2, 2**64 - 8, 100, 8, 0),
        damaged(5, 0, 2**64),
        damaged(7, 5, 1, "cpu", "host"),
        damaged(9, 1),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_cause(isthmus, content, words):
    isthmus.write("t", content)
    isthmus.write("t.html", "an earlier page")
    assert words in isthmus.refusal("trace", "report", "t")


def test_labels_stay_text_and_the_page_needs_nothing_else(isthmus):
    w = Writer(spec=HOSTILE, device=HOSTILE, program=HOSTILE)
    w.label(HOSTILE)
    w.allocate(BASE, 100)
    for direction in [UP, DOWN] * 2:
        w.transfer(direction, MIB, array=1, name=HOSTILE)
    content, text = w.end(), HOSTILE.decode(errors="replace")
    summary, page = isthmus.report(content)
    assert summary["leaks"][0]["label"] == page["labels"][0] == page["traffic"][0]["name"] == text
    assert f"allocate: {text}" in [event["name"] for event in isthmus.export(content)["traceEvents"]]
    for arguments in [("report", "t"), ("replay", "t", "--device=cpu", "host", "\x1b[2J")]:
        assert isthmus.run("trace", *arguments).stdout.replace("\n", "").isprintable()

    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_comment = pytest.fail
    html = (isthmus.folder / "t.html").read_text()
    parser.feed(html)
    assert [tag for tag, _ in tags].count("script") == 2
    assert not any({"src", "href"} & set(attributes) for _, attributes in tags)
    assert "://" not in html


def test_streams_serve_as_files_and_the_trace_is_never_an_output(isthmus):
    content = Writer().end()
    piped = isthmus.run("trace", "report", "-", "-o-", input=content, text=False).stdout
    assert page_data(piped.decode())["program"] == "solver"
    exported = isthmus.run("trace", "export", "-", "-o-", input=content, text=False).stdout
    assert not json.loads(exported)["otherData"]["cut_off"]
    isthmus.write("t", content)
    (isthmus.folder / "link").symlink_to("t")
    for command in ("report", "export", "replay"):
        assert "would overwrite an input" in isthmus.refusal("trace", command, "t", "-o", "link", status=2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "trace must be followed by report, export or replay (see 'isthmus trace --help')"),
        (["t"], "export or replay, not 't'"),
        (["report"], "FILE is missing (see 'isthmus trace report --help')"),
        (["report", "t", "--at=-1"], "--at must be peak, end or a time"),
        (["report", "t", "--at=3 weeks"], "--at must be peak, end or a time"),
        (["report", "t", "-o-", "--json"], "cannot share standard output"),
        (["report", "t", "--json", "-o", "sum.json"], "--json prints the summary on standard output"),
        (["report", "t", "-o", "page.PNG"], "'page.PNG' does not suit an HTML page"),
        (["export", "t", "-o", "t.htm"], "does not suit JSON"),
        (["export", "t", "-o", "t.json.gz"], "does not suit JSON"),
        (["replay", "t", "--json", "-o", "t.txt"], "does not suit JSON"),
        (["replay", "t", "-o", "t.html"], "does not suit a table"),
        (["export", "-"], "needs --output"),
        (["replay", "t", "--heap=1"], "no heap 1; it has 1"),
    ],
)
def test_bad_usage_names_the_cause(isthmus, arguments, words):
    isthmus.write("t", Writer().end())
    assert words in isthmus.refusal("trace", *arguments, status=2)


def test_each_subcommand_has_its_help(isthmus):
    overview = isthmus.run("trace", "--help").stdout
    for name in ("report", "export", "replay"):
        assert f"\n  {name} " in overview
        assert isthmus.run("help", "trace", name).stdout.startswith(f"usage: isthmus trace {name} FILE ")


def crowd(w, shape, i):
    """One step of a trace that is as hard to fit on a page as can be."""
    wide = b"<" * 190 + str(i).encode()
    match shape:
        case "live blocks":
            w.allocate(BASE + i * 7919 % 1_000_003 * KIB, 256 + i % 512)
        case "labels":
            w.label(wide)
            w.allocate(BASE + i * 4 * MIB, 1000)
        case "arrays":
            w.transfer(i % 2, 2**60, array=1 + i, name=wide)
        case "heaps":
            w.heap(wide)
            w.allocate(BASE, 256, heap=i + 1)
        case "huge numbers":
            w.delay = 2**42
            if i < 30:
                w.heap(wide)
            w.label(b"<" * 190 + str(i % 600).encode())
            w.allocate(1 + (i * 7919 % 4001 << 52), 2**51 + i, heap=i % 30)
            w.reserved(2**63 + i, heap=i % 30)
            w.fail(2**63, heap=i % 30)
            w.transfer(i % 2, 2**50, array=1 + i % 300, name=wide)


@pytest.mark.parametrize("shape", ["live blocks", "labels", "arrays", "heaps", "huge numbers"])
def test_a_page_stays_under_10_megabytes(isthmus, full_size, shape):
    steps = (250_000 if shape == "huge numbers" else 1_000_000) if full_size else 1000
    w = Writer()
    for i in range(steps):
        crowd(w, shape, i)
    isthmus.write("t", w.end())
    isthmus.run("trace", "report", "t")
    html = (isthmus.folder / "t.html").read_bytes()
    assert len(html) < 10_000_000
    page = page_data(html.decode())
    assert page["events"] >= steps
    assert max(len(page["leaks"]), len(page["traffic"])) <= 200 and len(page["heaps"]) <= 24
    counts = {"labels": "label_count", "arrays": "traffic_count", "heaps": "heap_count"}
    assert shape not in counts or page[counts[shape]] == steps
