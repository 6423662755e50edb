import isthmus

vertices, triangles = [[0, 0, 0], [4, 0, 0], [0, 4, 0]], [[0, 1, 2]]
# page: Several devices
assert mesh.intersects((1, 1, 1), (1, 1, -1)) and len(mesh.devices) >= 1
