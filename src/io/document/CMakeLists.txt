target_sources(isthmus PRIVATE document.c entry.c load.c manifest.c npy_member.c save.c zip_reader.c zip_writer.c)
