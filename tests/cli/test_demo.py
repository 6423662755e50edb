import os
import re

DEMO = ("demo", "--segments", "50000")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_it_names_the_device_the_counts_and_the_rate(isthmus, device):
    text = isthmus.run(*DEMO, "--device", device).stdout
    assert re.search(rf"Device: +{device}", text)
    assert re.search(r"Segments: +50000\n", text)
    assert 24_000 < int(re.search(r"Contacts: +(\d+), and every answer is the known one", text)[1]) < 26_000
    assert text.count("million segments a second") == (1 if device == "cpu" else 2)


def test_without_a_gpu_it_says_why_and_uses_the_cpu(isthmus):
    assert re.search(r"No GPU: +.*cuda.*\nDevice: +cpu", isthmus.run(*DEMO, env=os.environ | NO_GPU).stdout)


def test_a_device_that_was_asked_for_is_never_replaced(isthmus):
    assert "cuda" in isthmus.refusal(*DEMO, env=os.environ | NO_GPU | {"ISTHMUS_DEVICE": "cuda"})
