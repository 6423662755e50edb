target_sources(isthmus_geometry PRIVATE device_choice.c intersect_files.c job_files.c results.c)
