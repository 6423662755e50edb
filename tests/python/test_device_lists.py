"""Meshes whose queries several devices share."""

import pickle

import numpy as np
import pytest

import isthmus
from isthmus.compat import PyCudaRSI

from .doubles import cube, upload

START, END = np.random.default_rng(1).integers(-4, 9, (2, 5000, 3)) / 4


def answers(mesh):
    jagged = mesh.all_hits(START, END), mesh.intervals(START, END)
    plain = mesh.intersects(START, END), mesh.first_hit(START, END).point, mesh.locate(START)
    holes = isthmus.Holes(
        {"hole": ["A"], "x": [0.5], "y": [0.5], "z": [5], "length": [9], "azimuth": [0], "dip": [-90]}
    )
    crossings = np.asarray(holes.crossings(mesh)["depth"])
    return [each.tobytes() for each in (*plain, crossings, *(rows.values for rows in jagged))]


def test_each_device_answers_some_and_all_give_the_bits_of_one(gpu):
    other = isthmus.Device("emu:5")
    mesh = isthmus.Mesh(*cube(), [gpu, "cpu", other])
    assert mesh.devices == (gpu, "cpu", other) and repr(mesh).endswith(f"on {gpu}, cpu, emu:5>")
    assert answers(mesh) == answers(isthmus.Mesh(*cube(), "cpu"))
    before = [each.counters().downloads for each in (gpu, other)]
    mesh.intersects(START, END)
    assert all(each.counters().downloads > count for each, count in zip((gpu, other), before, strict=True))


def test_arrays_on_a_device_are_answered_there_alone(gpu):
    mesh = isthmus.Mesh(*cube(), "emu:5,emu:6")
    before = [each.counters() for each in mesh.devices]
    hits = mesh.intersects(upload(START, gpu), upload(END, gpu))
    assert hits.device is gpu and [each.counters() for each in mesh.devices] == before


def test_all_means_every_gpu_or_else_the_cpu(monkeypatch):
    monkeypatch.delenv("ISTHMUS_DEVICE", raising=False)
    mesh = isthmus.Mesh(*cube(), "all")
    assert (
        mesh.devices[0] is isthmus.Device("auto")
        and pickle.loads(pickle.dumps(mesh)).preferred_device == "all"
    )


def test_a_wish_keeps_the_devices_that_are_present():
    mesh = isthmus.Mesh(*cube(), "cpu")
    mesh.preferred_device = "cuda:99, emu:5, emu:6"
    assert mesh.devices == pickle.loads(pickle.dumps(mesh)).devices == ("emu:5", "emu:6")
    mesh.preferred_device = ["cuda:98", "cuda:99"]
    assert mesh.devices == ("cpu",) and not mesh.location.is_preferred


def test_a_wish_may_name_one_device_twice_on_this_machine(monkeypatch):
    mesh = isthmus.Mesh(*cube(), ["all", "cpu"])
    assert mesh.devices[-1] == "cpu" and len(set(mesh.devices)) == len(mesh.devices)
    monkeypatch.setenv("ISTHMUS_DEVICE", "cpu")
    mesh.preferred_device = "auto,cpu"
    assert mesh.devices == ("cpu",)


def test_a_full_device_is_left_out():
    isthmus.Resource.default("emu:7").trim()
    isthmus.configure_emu("emu:7", capacity_bytes=64)
    try:
        mesh = isthmus.Mesh(*cube(), "emu:7,emu:5,cpu")
        assert mesh.devices == ("emu:5", "cpu") and mesh.contains([0.5, 0.5, 0.5])
    finally:
        isthmus.configure_emu("emu:7")


def test_the_compatible_class_takes_a_list():
    with PyCudaRSI({"QUIET": True}, device="emu:5,cpu") as several:
        hits = several.test(*cube(), START, END, {"mode": "boolean"})
    assert np.array_equal(np.ravel(hits), isthmus.Mesh(*cube(), "cpu").intersects(START, END))


@pytest.mark.parametrize(
    ("names", "error", "message"),
    [
        ([], isthmus.ArgumentError, "device is an empty list"),
        (["cpu", 0], TypeError, "each of device must be a Device or a name"),
        ("emu,emu:0", isthmus.ArgumentError, "emu:0 is in the list of devices twice"),
        ("cpu,cuda:99", isthmus.UnavailableError, "cuda:99 is unavailable"),
    ],
)
def test_a_wrong_list_is_refused(names, error, message):
    with pytest.raises(error, match=message):
        isthmus.Mesh(*cube(), names)
