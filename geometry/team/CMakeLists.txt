target_sources(isthmus_geometry PRIVATE portion.c sharing.c team.c)
