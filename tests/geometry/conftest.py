import numpy as np
import pytest
from binding import Library, Tree, assert_same_bits

BUILT = [Tree("sah"), Tree("radix", is_held=True)]
MOST_REFITTED = 5000  # triangles; with links made for other vertices, a query may test them all


def pytest_collection_modifyitems(config, items):
    """Deals the cases of a test marked `one_device` to the devices in turn, along each parameter."""
    if config.getoption("full_size"):
        return
    devices, seen, kept, dropped = config.getoption("devices").split(","), {}, [], []
    for item in items:
        is_kept = True
        if item.get_closest_marker("one_device"):
            case = dict(item.callspec.params)
            device, turn = case.pop("device"), 0
            for name, value in case.items():
                places = seen.setdefault((item.function, name), {})
                turn += places.setdefault(value, len(places))
            is_kept = device == devices[turn % len(devices)]
        (kept if is_kept else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


@pytest.fixture(scope="session")
def library(build):
    return Library(build)


@pytest.fixture
def random(request, seed):
    return np.random.default_rng([seed, *request.node.name.encode()])


@pytest.fixture
def answers(library, device, monkeypatch, request, full_size):
    """Queries the device with a tree of each builder, one of them refitted, or at full size with all kinds.
    They and the CPU must give the same bits. On the CPU a radix tree takes the path without AVX2."""
    # The name has the seed if the scene has one. Asking for it here would repeat each fixed scene as it is.
    turns = np.random.default_rng([*request.node.name.encode()])

    def query(*scene, **options):
        monkeypatch.delenv("ISTHMUS_AVX2", raising=False)
        trees = [*BUILT, Tree("radix")] if full_size else list(BUILT)
        refitted = [tree._replace(is_refitted=True) for tree in trees if len(scene[1]) <= MOST_REFITTED]
        if full_size:
            trees += refitted
        elif refitted:
            turn = turns.integers(len(trees))
            trees[turn] = refitted[turn]
        result = library.answers(device, *scene, tree=trees[0], **options)
        for tree in trees[1:]:
            assert_same_bits(library.answers(device, *scene, tree=tree, **options), result)
        if device != "cpu":
            assert_same_bits(result, library.answers("cpu", *scene, **options))
        return result

    return query
