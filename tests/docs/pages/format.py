import json
import zipfile
from pathlib import Path

import numpy as np

import isthmus

# The page's blocks of JSON lie in the working folder.
manifest, schema = (json.loads(Path(f"{name}.json").read_text()) for name in ("manifest", "schema"))
material = np.dtype([("density", "f8"), ("parts", [("begin", "i4"), ("end", "i4")]), ("color", "f4", 4)])
manifest["entries"].append({"name": "materials", "kind": "array", "count": 1, "type": schema})
np.savez("made.npz", numbers=np.arange(4), mask=np.ones((2, 1, 3), "u1"), materials=np.zeros(1, material))
with zipfile.ZipFile("made.npz", "a") as archive:
    archive.writestr("isthmus.json", json.dumps(manifest))

document = isthmus.load("made.npz")
assert document["numbers"].tolist() == [0, 1, 2, 3] and tuple(document["mask"].spacing) == (0.1, 1, 4)
assert np.asarray(document["materials"]).dtype == material
