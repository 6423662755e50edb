target_sources(isthmus_geometry PRIVATE caps.c defects.c defects_file.c edges.c loops.c solids.c weld.c)
