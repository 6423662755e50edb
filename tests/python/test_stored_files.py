"""Files that the first release saved must open in every later one. They and these values never change."""

from pathlib import Path

import numpy as np

import isthmus

FIXTURES = Path(__file__).parents[1] / "io" / "fixtures"

CHANNELS = {
    "density": np.array([0.1, -0.0, np.inf, 1e-45, 5, 6], "f4").reshape(3, 1, 2),
    "flow": np.arange(18.0).reshape(3, 1, 2, 3) / 7,
    "label": np.array([0, 1, -2, 2**63 - 1, -(2**63), 5]).reshape(3, 1, 2),
}

HIT = [("energy", "f8"), ("at", "f4", 2), ("cell", "u8"), ("is_real", "?"), ("tag", "S8")]
ROWS = [
    (0.1, (1e-45, -0.0), 2**64 - 1, True, "=1+1"),
    (np.inf, (2, 3), 0, False, 'é, "b"'),
    (1e300, (4, 5), 7, True, "007"),
]


def test_a_stored_image_keeps_its_grid_and_values():
    image = isthmus.Image.load(FIXTURES / "first_release.vti")
    assert (tuple(image.spacing), tuple(image.origin)) == ((0.1, 1, 4), (-1, 0, 7e6))
    for name, values in CHANNELS.items():
        np.testing.assert_array_equal(np.asarray(image[name]), values, strict=True)


def test_a_stored_table_keeps_its_values():
    table = isthmus.Table.load(FIXTURES / "first_release.csv", HIT)
    expected = np.array([(*row[:-1], row[-1].encode()) for row in ROWS], HIT)
    for name in expected.dtype.names:
        assert np.asarray(table[name]).tobytes() == expected[name].tobytes()
