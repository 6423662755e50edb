target_sources(isthmus PRIVATE zip_reader.c zip_writer.c)
