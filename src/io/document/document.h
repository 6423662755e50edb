/* An open document. Nothing in it changes after it has been opened. */
#ifndef ISTI_IO_DOCUMENT_DOCUMENT_H
#define ISTI_IO_DOCUMENT_DOCUMENT_H

#include "io/document/npy_member.h"
#include "io/json.h"

struct ist_document {
    isti_zip zip;
    uint32_t version;
    isti_json *manifest;   /* null if there is none */
    size_t *plain_members; /* in that case, each entry's place in the archive's directory */
    isti_entry *entries;
    size_t count;
    isti_names names;
    char path[];
};

/* The message names the file. */
ist_status isti_document_find(const ist_document *document, const char *name, const isti_entry **out);

#endif
