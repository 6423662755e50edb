from pathlib import Path

import numpy as np
import pandas
import pyarrow

import isthmus

Path("hits.csv").write_text("e,cell\n1.5,7\n")
image, table, points = isthmus.Image(np.ones((2, 3, 4))), isthmus.Table({"e": [2.5]}), np.zeros((5, 3))
# page: Files and Arrow in Python
assert np.asarray(image).sum() == 24
assert frame.equals(pandas.DataFrame({"e": [1.5], "cell": [7]}))
assert isinstance(arrow, pyarrow.Table) and arrow.to_pydict() == {"e": [1.5], "cell": [7]}
# page: Documents
assert isthmus.load("scene.npz")["hits"].tolist() == [(2.5, 1)]
