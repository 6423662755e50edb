target_sources(isthmus_geometry PRIVATE caps.c edges.c loops.c solids.c weld.c)
