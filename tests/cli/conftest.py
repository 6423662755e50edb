import pytest
from command import Command


@pytest.fixture
def isthmus(build, tmp_path, monkeypatch):
    monkeypatch.delenv("ISTHMUS_DEVICE", raising=False)
    return Command(build, tmp_path)
