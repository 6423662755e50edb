import numpy as np
import pytest
from binding import Library, assert_same_bits


@pytest.fixture(scope="session")
def library(build):
    return Library(build)


@pytest.fixture
def random(request, seed):
    return np.random.default_rng([seed, *request.node.name.encode()])


@pytest.fixture
def answers(library, device, monkeypatch):
    """Queries the device, after which the CPU's other path must give the same bits."""

    def query(*scene, **options):
        monkeypatch.delenv("ISTHMUS_AVX2", raising=False)
        result = library.answers(device, *scene, **options)
        if device == "cpu":
            monkeypatch.setenv("ISTHMUS_AVX2", "0")
        assert_same_bits(result, library.answers("cpu", *scene, **options))
        return result

    return query
