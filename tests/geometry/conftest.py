import pytest
from binding import Library, assert_same_bits


@pytest.fixture(scope="session")
def library(build):
    return Library(build)


@pytest.fixture
def answers(library, device, monkeypatch):
    """Queries the device, after which the CPU's other path must give the same bits."""

    def query(vertices, triangles, segments):
        monkeypatch.delenv("ISTHMUS_AVX2", raising=False)
        result = library.answers(device, vertices, triangles, segments)
        if device == "cpu":
            monkeypatch.setenv("ISTHMUS_AVX2", "0")
        assert_same_bits(result, library.answers("cpu", vertices, triangles, segments))
        return result

    return query
