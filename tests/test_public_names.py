"""A change to a name that users rely on must show in public_names.txt."""

from difflib import unified_diff
from pathlib import Path

import public_names


def test_the_public_names_are_those_that_are_listed(build):
    listed = Path(public_names.__file__).with_suffix(".txt").read_text().splitlines()
    changes = list(unified_diff(listed, public_names.listing(build), "listed", "found", n=0, lineterm=""))
    assert not changes, "\n".join([*changes, "", public_names.__doc__])
