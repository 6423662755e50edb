target_sources(isthmus_geometry PRIVATE
    device_choice.c ends.c intersect_files.c job_files.c locate_files.c segment_columns.c table_job.c team_job.c)
