"""The files that the manual's examples name. Open meshes are level squares, and ore.stl is a tetrahedron."""

import numpy as np
from manual import ROOT

TETRAHEDRON = [(0, 0, 0), (4, 0, 0), (0, 4, 0), (0, 0, 4)], [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]


def level(z, cells=1):
    steps = np.linspace(-64, 64, cells + 1)
    corners = [row * (cells + 1) + column for row in range(cells) for column in range(cells)]
    halves = [(0, 1, cells + 2), (0, cells + 2, cells + 1)]
    return [(x, y, z) for y in steps for x in steps], [np.add(c, half) for c in corners for half in halves]


def lines(start, rows):
    return "".join(f"{start}{' '.join(map(str, row))}\n" for row in rows)


def obj(vertices, triangles):
    return lines("v ", vertices) + lines("f ", np.add(triangles, 1))


def ply(vertices, triangles):
    header = f"ply\nformat ascii 1.0\nelement vertex {len(vertices)}\n" + lines("property double ", "xyz")
    header += f"element face {len(triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    return header + lines("", vertices) + lines("3 ", triangles)


def stl(vertices, triangles):
    loops = [lines("vertex ", [vertices[i] for i in corners]) for corners in triangles]
    facets = [f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops]
    return f"solid ore\n{''.join(facets)}endsolid ore\n"


def tsurf(name, vertices, triangles):
    body = lines("VRTX ", [(i, *vertex) for i, vertex in enumerate(vertices)]) + lines("TRGL ", triangles)
    return f"GOCAD TSurf 1\nHEADER {{\nname: {name}\n}}\nTFACE\n{body}END\n"


def dxf(vertices, triangles):
    faces = ""
    for a, b, c in triangles:
        faces += "0\n3DFACE\n8\n0\n"
        for corner, index in enumerate((a, b, c, c)):
            faces += "".join(f"{axis}{corner}\n{value}\n" for axis, value in enumerate(vertices[index], 1))
    return f"0\nSECTION\n2\nENTITIES\n{faces}0\nENDSEC\n0\nEOF\n"


def write(folder):
    segments = np.array([(i, 1, 3, i, 1, -5) for i in range(20)], float)
    table = "x0,y0,z0,x1,y1,z1\n" + lines("", segments).replace(" ", ",")
    top, base = tsurf("Top Chalk", *level(0)), tsurf("Base Chalk", *level(-2))
    texts = {
        "mesh.obj": obj(*level(0)),
        "bunny.obj": obj(*level(0, 48)),
        "terrain.ply": ply(*level(0)),
        "ore.stl": stl(*TETRAHEDRON),
        "terrain.ts": top,
        "top.ts": top,
        "base.ts": base,
        "horizons.ts": top + base,
        "fault.dxf": dxf(*level(-20)),
        "pit.dxf": dxf(*level(-20)),
        "segments.csv": table,
        "sights.csv": table,
        "points.csv": "x,y,z\n1,1,1\n9,9,9\n",
        "collars.csv": "hole,x,y,z,length\nA,1,1,10,50\n",
        "surveys.csv": "hole,depth,azimuth,dip\nA,0,0,-90\n",
        "line_of_sight.c": (ROOT / "examples/line_of_sight.c").read_text(),
        "solver": "#!/bin/sh\nexec isthmus intersect mesh.obj segments.csv --device emu -o /dev/null\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "solver").chmod(0o755)
    np.save(folder / "segments.npy", segments)
