/* Saving a document, for tests of ZIP64 that need no huge file. */
#ifndef ISTI_IO_DOCUMENT_SAVE_H
#define ISTI_IO_DOCUMENT_SAVE_H

#include <isthmus/document.h>

#include "base/internal.h"

/* ist_document_save, but sizes, offsets and counts from `wide_from` on take ZIP64's form. */
ist_status isti_document_save(const char *path, const ist_document_entry *entries, size_t count,
                              const ist_document_save_options *options, uint64_t wide_from,
                              ist_stream *stream);

#endif
