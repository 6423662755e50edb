/* Writes a ZIP archive of uncompressed members. Its bytes depend on their names and contents alone. */
#ifndef ISTI_IO_DOCUMENT_ZIP_WRITER_H
#define ISTI_IO_DOCUMENT_ZIP_WRITER_H

#include "base/text.h"
#include "io/output.h"

#define ISTI_ZIP_ALIGNMENT 64 /* of each member's contents in the file */

/* Set the first two members, and zero the rest. */
typedef struct isti_zip_writer {
    isti_output *output;
    uint64_t wide_from; /* a number from here on takes ZIP64's form even if it fits; tests lower it */
    uint64_t offset, count;
    isti_text header, directory;
} isti_zip_writer;

/* Begins a member, whose `bytes` the caller then writes to the output. */
ist_status isti_zip_add(isti_zip_writer *zip, const char *name, uint64_t bytes, uint32_t crc);

/* Writes the directory, and commits the output. */
ist_status isti_zip_commit(isti_zip_writer *zip);

/* It closes the output too. */
void isti_zip_writer_close(isti_zip_writer *zip);

#endif
