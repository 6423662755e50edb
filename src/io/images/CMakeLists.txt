target_sources(isthmus PRIVATE
    channels.c load.c picture.c png.c vti_reader.c vti_writer.c vtk_file.c vtk_legacy.c vtk_values.c xml.c)
