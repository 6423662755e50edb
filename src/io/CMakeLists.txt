target_sources(isthmus PRIVATE
    csv_fields.c csv_layout.c csv_number.c csv_plain.c csv_reader.c descriptor.c input.c npy_header.c
    npy_reader.c output.c replace.c table_reader.c table_writer.c utf16.c)
