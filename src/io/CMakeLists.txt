target_sources(isthmus PRIVATE
    crc32.c descriptor.c device_figures.c file_kind.c inflate.c input.c joint_file.c json_get.c json_parse.c
    json_write.c npy_descr.c npy_fields.c npy_header.c npy_item.c npy_reader.c npy_summary.c output.c
    python_literal.c replace.c schema.c table_reader.c table_writer.c utf16.c utf8.c)

add_subdirectory(csv)
add_subdirectory(dlpack)
add_subdirectory(document)
add_subdirectory(images)
add_subdirectory(tables)
