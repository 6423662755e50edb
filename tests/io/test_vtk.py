"""Image files against VTK itself, in both directions."""

import itertools
import subprocess

import numpy as np
import pytest
from image_files import Image, Loader

REASON = "VTK is not installed; tests/optional-requirements.txt lists it"
core = pytest.importorskip("vtkmodules.vtkCommonCore", reason=REASON)
model = pytest.importorskip("vtkmodules.vtkCommonDataModel", reason=REASON)
legacy = pytest.importorskip("vtkmodules.vtkIOLegacy", reason=REASON)
xml = pytest.importorskip("vtkmodules.vtkIOXML", reason=REASON)
support = pytest.importorskip("vtkmodules.util.numpy_support", reason=REASON)

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
NAMES = ["a b", "100%", "é温度🙂", "it's", "a.b[0]", "5", "POINT_DATA"]


@pytest.fixture
def load(build, tmp_path):
    return Loader(build, tmp_path)


def random_values(random, code, shape, is_short):
    """Any bits, or with `is_short` floats that survive the six digits of VTK's legacy text."""
    if code[0] == "f" and is_short:
        return (random.integers(-4000, 4000, shape) / 4).astype(code)
    values = np.frombuffer(random.bytes(np.prod(shape) * int(code[1])), code).reshape(shape).copy()
    if code[0] == "f":
        values[~np.isfinite(values) | (np.abs(values) < 1e-30)] = 0
    else:
        values.flat[0], values.flat[-1] = np.iinfo(code).min, np.iinfo(code).max
    return values


def to_vtk(name, values):
    array = support.numpy_to_vtk(values.reshape(-1, values.shape[-1]), deep=True)
    array.SetName(name)
    return array


def random_image(random, is_short=False, size=None):
    """VTK's image, its channels, and the centre of its first voxel."""
    size = random.integers(1, 5, 3) if size is None else np.array(size)
    is_cells = random.random() < 0.5
    steps = size - 1 + is_cells
    steps[(size == 1) & (random.random(3) < 0.5)] = 0
    first = random.integers(-3, 3, 3)
    image = model.vtkImageData()
    image.SetExtent(*np.transpose([first, first + steps]).ravel().tolist())
    image.SetOrigin(random.integers(-99, 99, 3) / 4 if is_short else random.normal(size=3) * 1e3)
    image.SetSpacing(random.integers(1, 20, 3) / 4 if is_short else random.random(3) + 0.1)
    channels = {}
    for code, name in itertools.zip_longest(TYPES, random.permutation(NAMES).tolist()):
        channels[name or code] = random_values(random, code, (*size[::-1], random.integers(1, 5)), is_short)
    for name, values in channels.items():
        (image.GetCellData() if is_cells else image.GetPointData()).AddArray(to_vtk(name, values))
    bounds = np.reshape(image.GetCell(0).GetBounds(), (3, 2))
    return image, channels, bounds.mean(axis=1) if is_cells else image.GetPoint(0)


def write(writer, image, folder, **settings):
    writer.SetInputData(image)
    writer.SetFileName(str(folder / "written"))
    for name, value in settings.items():
        getattr(writer, f"Set{name}")(value)
    assert writer.Write()
    return (folder / "written").read_bytes()


def read(path):
    reader = xml.vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    cells = reader.GetOutput().GetCellData()
    arrays = map(cells.GetArray, range(cells.GetNumberOfArrays()))
    return reader.GetOutput(), {array.GetName(): support.vtk_to_numpy(array) for array in arrays}


def assert_same(actual, expected):
    assert list(actual) == list(expected)
    for name, values in expected.items():
        assert actual[name].dtype == values.dtype, name
        assert actual[name].tobytes() == values.tobytes(), name


def assert_loaded(loaded, image, channels, centre):
    assert isinstance(loaded, Image), loaded
    assert_same(loaded.channels, channels)
    assert [each.shape for each in loaded.channels.values()] == [each.shape for each in channels.values()]
    assert tuple(loaded.spacing) == image.GetSpacing()
    assert np.add(loaded.origin, np.divide(loaded.spacing, 2)) == pytest.approx(centre, abs=1e-10)


def test_every_form_of_vti_that_vtk_writes_is_read(load, seed):
    random = np.random.default_rng(seed)
    names = ["DataMode", "EncodeAppendedData", "CompressorType", "HeaderType", "ByteOrder", "BlockSize"]
    modes = [(0, 0), (1, 0), (2, 0), (2, 1)]
    forms = [
        (*mode, *rest) for mode, *rest in itertools.product(modes, [0, 1], [32, 64], [0, 1], [64, 32768])
    ]
    cases = [random_image(random) for _ in forms]
    contents = [
        write(xml.vtkXMLImageDataWriter(), case[0], load.folder, **dict(zip(names, form, strict=True)))
        for case, form in zip(cases, forms, strict=True)
    ]
    for loaded, case in zip(load.each(contents), cases, strict=True):
        assert_loaded(loaded, *case)


def test_every_form_of_legacy_file_that_vtk_writes_is_read(load, seed):
    random = np.random.default_rng(seed)
    forms = list(itertools.product([1, 2], [42, 51], [0, 1])) * 3
    cases = [random_image(random, is_short=True) for _ in forms]
    contents = [
        write(
            legacy.vtkStructuredPointsWriter(), case[0], load.folder, FileType=a, FileVersion=b, WriteExtent=c
        )
        for case, (a, b, c) in zip(cases, forms, strict=True)
    ]
    for loaded, case in zip(load.each(contents), cases, strict=True):
        assert_loaded(loaded, *case)


def test_each_value_of_a_mirrored_image_keeps_its_place(load, seed):
    random = np.random.default_rng(seed)
    cases = [random_image(random, is_short=True)[:2] for _ in range(24)]
    contents = []
    for number, (image, _) in enumerate(cases):
        image.SetSpacing(image.GetSpacing() * random.choice([-1, 1], 3))
        if number % 2:
            image.SetDirectionMatrix(*(np.diag(random.choice([-1, 1], 3)) + np.sin(np.pi)).flat)
        writer = xml.vtkXMLImageDataWriter() if number % 2 else legacy.vtkStructuredPointsWriter()
        contents.append(write(writer, image, load.folder))
    for loaded, (image, channels) in zip(load.each(contents), cases, strict=True):
        if image.GetCellData().GetNumberOfArrays():
            cells = map(image.GetCell, range(image.GetNumberOfCells()))
            centres = [np.reshape(cell.GetBounds(), (3, 2)).mean(axis=1) for cell in cells]
        else:
            centres = [image.GetPoint(i) for i in range(image.GetNumberOfPoints())]
        places = (np.array(centres) - loaded.origin) / loaded.spacing - 0.5
        assert places == pytest.approx(np.abs(np.rint(places)), abs=1e-9)
        x, y, z = np.rint(places).astype(int).T
        assert_same({name: values[z, y, x] for name, values in loaded.channels.items()}, channels)


def test_vtk_reads_a_saved_image_back_equal(load, seed):
    random = np.random.default_rng(seed)
    cases = [random_image(random, size=size) for size in [None] * 10 + [(1, 1, 1), (50, 40, 30)]]
    contents = [write(xml.vtkXMLImageDataWriter(), case[0], load.folder, CompressorType=0) for case in cases]
    for loaded, (_, channels, _) in zip(load.each(contents), cases, strict=True):
        image, arrays = read(loaded.saved)
        z, y, x, _ = next(iter(channels.values())).shape
        assert image.GetExtent() == (0, x, 0, y, 0, z)
        assert (image.GetOrigin(), image.GetSpacing()) == (tuple(loaded.origin), tuple(loaded.spacing))
        assert_same(arrays, channels)


def test_names_that_look_like_markup_reach_vtk_as_text(load):
    names = ['"/><a href="x">', "&amp;", "<AppendedData>_", "]]><!--", " two\nlines\t"]
    image = model.vtkImageData()
    image.SetDimensions(1, 1, 1)
    for name in names:
        image.GetPointData().AddArray(to_vtk(name, np.ones((1, 1))))
    assert list(read(load(write(legacy.vtkStructuredPointsWriter(), image, load.folder)).saved)[1]) == names


def test_vtk_reads_nested_channels_ids_and_bools(build, tmp_path):
    subprocess.run([build / "tests/io/test_image_files", "cpu", tmp_path / "nested.vti"], check=True)
    image, arrays = read(tmp_path / "nested.vti")
    assert {name: (values.dtype.name, values[5].tolist()) for name, values in arrays.items()} == {
        "density": ("float32", 2.5),
        "inside": ("uint8", 1),
        "owner": ("int32", -1),
        "neighbours": ("int32", [0, 0]),
        "stress": ("int16", [0, 0, 5, 0]),
        "flows[0].velocity": ("float64", [0, 0, 0]),
        "flows[0].phase": ("int64", 0),
        "flows[1].velocity": ("float64", [0, -5, 0]),
        "flows[1].phase": ("int64", 5),
    }
    assert image.GetCellData().GetScalars().GetName() == "density"


def annotated_image():
    """Has an array in each of VTK's roles, and all that may lie between arrays."""
    random = np.random.default_rng(1)
    image = model.vtkImageData()
    image.SetDimensions(3, 3, 2)
    roles = {"Scalars": ("u1", 3), "Vectors": ("f4", 3), "Normals": ("f8", 3), "TCoords": ("f4", 2)}
    roles |= {"Tensors": ("f8", 6), "GlobalIds": ("i8", 1), "PedigreeIds": ("i4", 1)}
    channels = {}
    for role, (code, components) in roles.items():
        channels[role] = random_values(random, code, (2, 3, 3, components), is_short=True)
        getattr(image.GetPointData(), f"Set{role}")(to_vtk(role, channels[role]))
    image.GetPointData().GetVectors().SetComponentName(2, "up")
    image.GetPointData().GetNormals().GetRange(-1)
    channels["bits"] = random.random((2, 3, 3, 1)) < 0.5
    bits, notes = core.vtkBitArray(), core.vtkStringArray()
    bits.SetName("bits")
    for bit in channels["bits"].flat:
        bits.InsertNextValue(int(bit))
    image.GetPointData().AddArray(bits)
    notes.SetName("notes")
    for note in ["", "two words", "x" * 100, "y" * 20000]:
        notes.InsertNextValue(note)
    image.GetFieldData().AddArray(notes)
    labels = core.vtkStringArray()
    labels.SetName("labels")
    labels.SetNumberOfValues(18)
    image.GetPointData().AddArray(labels)
    image.GetFieldData().AddArray(to_vtk("time", np.array([[1.5]])))
    return image, channels


def test_arrays_of_every_role_are_channels_and_the_rest_is_reported(load):
    image, channels = annotated_image()
    contents = [write(legacy.vtkStructuredPointsWriter(), image, load.folder, FileType=t) for t in (1, 2)]
    contents += [write(xml.vtkXMLImageDataWriter(), image, load.folder, DataMode=mode) for mode in (0, 1, 2)]
    for loaded in load.each(contents):
        assert isinstance(loaded, Image), loaded
        assert_same(dict(sorted(loaded.channels.items())), dict(sorted(channels.items())))
        assert loaded.left_out == (
            "field data 'notes', field data 'time', component names of 'Vectors', strings 'labels'"
        )


def test_what_is_not_supported_is_refused_with_the_cause(load):
    image, _ = annotated_image()
    for cause, settings in {
        "vtkLZ4DataCompressor is not supported": {"CompressorType": 2},
        "vtkLZMADataCompressor is not supported": {"CompressorType": 3},
        "several pieces": {"NumberOfPieces": 2},
    }.items():
        assert cause in load(write(xml.vtkXMLImageDataWriter(), image, load.folder, **settings))
    image.SetDirectionMatrix(0, -1, 0, 1, 0, 0, 0, 0, 1)
    assert "Direction rotates" in load(write(xml.vtkXMLImageDataWriter(), image, load.folder))
    assert "is PolyData" in load(write(xml.vtkXMLPolyDataWriter(), model.vtkPolyData(), load.folder))
    assert "is POLYDATA" in load(write(legacy.vtkPolyDataWriter(), model.vtkPolyData(), load.folder))
