import pandas

import isthmus

collars, surveys = pandas.read_csv("collars.csv"), pandas.read_csv("surveys.csv")
assays = pandas.DataFrame({"hole": ["A"], "from": [2.0], "to": [4.0]})
# page: From Python
assert crossings["depth"].round(9).tolist() == [30] and intervals["length"].round(9).tolist() == [2]
assert assays[["x", "y", "z"]].to_numpy().tolist() == [[1, 1, 7]]
