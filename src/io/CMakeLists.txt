target_sources(isthmus PRIVATE
    crc32.c csv_fields.c csv_layout.c csv_number.c csv_plain.c csv_reader.c descriptor.c file_kind.c inflate.c
    input.c npy_header.c
    npy_reader.c npy_summary.c output.c replace.c table_reader.c table_writer.c utf16.c)
add_subdirectory(document)
target_sources(isthmus PRIVATE
    json_get.c json_parse.c json_write.c npy_descr.c npy_item.c python_literal.c schema.c utf8.c)
target_sources(isthmus PRIVATE
    csv_census.c csv_columns.c csv_header.c csv_lines.c csv_load.c csv_record.c csv_save.c csv_survey.c
    csv_text.c csv_traits.c csv_values.c)

add_subdirectory(images)
