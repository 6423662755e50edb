"""The command under ISTHMUS_RESOURCE."""

import pytest
from command import QUERY

ON_EMU = (*QUERY, "--device", "emu")


@pytest.mark.parametrize(
    "spec",
    [
        "device",
        "debug(pool(device))",
        "stats(buddy(device))",
        "arena(device)",
        "trace(pool(device), file=calls.trace)",
        "fallback(terminal(device), pinned(device))",
    ],
)
def test_the_resource_does_not_change_the_answers(isthmus, monkeypatch, spec):
    expected = isthmus.run(*QUERY).stdout
    monkeypatch.setenv("ISTHMUS_RESOURCE", spec)
    assert isthmus.run(*ON_EMU).stdout == expected


@pytest.mark.parametrize("instrument", ["log", "trace"])
def test_what_an_instrument_reports_is_printed_and_fails_the_command(isthmus, monkeypatch, instrument):
    expected = isthmus.run(*QUERY).stdout
    monkeypatch.setenv("ISTHMUS_RESOURCE", f"{instrument}(pool(device), file=/dev/full)")
    result = isthmus.run(*ON_EMU, status=1)
    first, *_, last = result.stderr.splitlines()
    assert first.startswith("isthmus: ")
    assert first.endswith("No space left on device")
    assert last == "isthmus: a memory resource reported 1 fault, shown above"
    assert result.stdout == expected


def test_a_bad_spec_is_named_with_its_position(isthmus, monkeypatch):
    monkeypatch.setenv("ISTHMUS_RESOURCE", "pool(device, most=1)")
    line = isthmus.refusal(*ON_EMU, "-o", "hits.csv", status=2)
    assert "ISTHMUS_RESOURCE: resource spec 'pool(device, most=1)', position 14: expected an option" in line
