#include "io/tables/ids.h"

#include "base/checked.h"

#include <stdlib.h>

ist_status isti_ids_begin(isti_ids *ids, size_t rows) {
    isti_span *spans =
        isti_grow(ids->spans, isti_max(rows, 1), sizeof *spans, "a batch of ids", &ids->capacity);
    if (!spans)
        return IST_OUT_OF_MEMORY;
    ids->spans = spans;
    ids->count = 0;
    isti_text_cut(&ids->text, 0);
    return IST_OK;
}

ist_status isti_ids_end(isti_ids *ids) {
    IST_TRY(isti_text_check(&ids->text, "a batch of ids"));
    const char *next = isti_text_string(&ids->text);
    for (size_t i = 0; i < ids->count; next += ids->spans[i++].length)
        ids->spans[i].text = next;
    return IST_OK;
}

void isti_ids_release(isti_ids *ids) {
    isti_text_release(&ids->text);
    free(ids->spans);
}
