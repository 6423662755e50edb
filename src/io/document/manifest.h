/* A document's manifest: the JSON that describes its entries. */
#ifndef ISTI_IO_DOCUMENT_MANIFEST_H
#define ISTI_IO_DOCUMENT_MANIFEST_H

#include "io/document/entry.h"
#include "io/json.h"

/* Refuses a manifest that would pass the reader's limits. */
ist_status isti_manifest_write(const isti_entry *entries, size_t count, isti_json_writer *writer);

/* Checks the format and the version, and gives the array of entries. */
ist_status isti_manifest_open(const isti_json *root, uint32_t *version, const isti_json **entries);

/* Fills an entry that is all zeros, and whose names then lie in the JSON. Destroy it even after a failure. */
ist_status isti_manifest_read_entry(const isti_json *value, isti_entry *entry);

#endif
