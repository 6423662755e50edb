import json


def test_the_device_under_test_is_listed_as_running_kernels(isthmus, device):
    name = device if device == "cpu" or ":" in device else f"{device}:0"
    [entry] = [
        entry for entry in json.loads(isthmus.run("devices", "--json").stdout) if entry["name"] == name
    ]
    assert (entry["available"], entry["kernels"], entry["reason"]) == (True, True, None)
    assert entry["memory_bytes"] > 0
    [line] = [line for line in isthmus.run("devices").stdout.splitlines() if line.startswith(name + " ")]
    assert entry["model"] in line
    assert line.endswith("; runs kernels")


def test_a_gpu_that_cannot_be_used_has_a_reason(isthmus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    [entry] = [
        entry for entry in json.loads(isthmus.run("devices", "--json").stdout) if "cuda" in entry["name"]
    ]
    assert (entry["available"], entry["kernels"]) == (False, False)
    assert f"unavailable: {entry['reason']}\n" in isthmus.run("devices").stdout
