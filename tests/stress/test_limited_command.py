"""Each command under ever lower limits on device memory gives the CPU's answer, or a clear error."""

import pytest

QUERIES = [
    "intersect @cube.obj @segments.npy --builder=radix -o out.csv",
    "intersect @cube.obj @segments.npy --mode=all -o out.csv",
    "inside @cube.obj @points.npy -o out.csv",
    "holes @cube.obj --collars @collars.csv --intervals -o out.csv",
    "rsi @vertices @triangles @from @to silent intercept_count",
]


@pytest.mark.parametrize("line", QUERIES)
def test_a_query(command, accelerator, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command(f"{line} --device=cpu").returncode == 0
    [path] = tmp_path.iterdir()
    expected = path.read_bytes()
    statuses = set()
    for limit in (2**k for k in range(8, 27, 2 if accelerator == "emu" else 6)):
        path.write_text("old")
        monkeypatch.setenv("ISTHMUS_RESOURCE", f"limit(pool(device), max={limit})")
        result = command(f"{line} --device={accelerator}")
        statuses.add(result.returncode)
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_bytes() == (b"old" if result.returncode else expected)
        assert result.returncode == 0 or f"would pass its maximum of {limit}" in result.stderr, result.stderr
    assert statuses == {0, 1}
