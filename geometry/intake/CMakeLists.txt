target_sources(isthmus_geometry PRIVATE intake.c rows.c)
ist_add_kernels(isthmus_geometry isti_intake_program kernel.c)
