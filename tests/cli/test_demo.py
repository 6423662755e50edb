import os
import re
import subprocess


def demo(build, *words, **environment):
    command = [build / "isthmus", "demo", "--segments", "50000", *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)


def test_it_names_the_device_the_counts_and_the_rate(build, device):
    result = demo(build, "--device", device)
    assert result.returncode == 0, result.stderr
    assert re.search(rf"Device: +{device}", result.stdout)
    assert re.search(r"Segments: +50000\n", result.stdout)
    assert 24_000 < int(re.search(r"Contacts: +(\d+), and every answer is the known one", result.stdout)[1]) < 26_000
    assert result.stdout.count("million segments a second") == (1 if device == "cpu" else 2)


def test_without_a_gpu_it_says_why_and_uses_the_cpu(build):
    result = demo(build, CUDA_VISIBLE_DEVICES="", ISTHMUS_DEVICE="")
    assert result.returncode == 0, result.stderr
    assert re.search(r"No GPU: +.*cuda.*\nDevice: +cpu", result.stdout)


def test_a_device_that_was_asked_for_is_never_replaced(build):
    result = demo(build, CUDA_VISIBLE_DEVICES="", ISTHMUS_DEVICE="cuda")
    assert result.returncode == 1
    assert "cuda" in result.stderr
