#include "delivery.h"

ist_resource *isti_workplace(ist_resource *own, ist_resource *wanted) {
    if (!wanted)
        return own;
    ist_space space = ist_resource_space(wanted);
    return space.device == ist_resource_space(own).device && space.kind != IST_MEMORY_PINNED ? wanted : own;
}

ist_status isti_deliver(ist_stream *stream, ist_resource *wanted, ist_jagged **rows) {
    if (!wanted || wanted == ist_jagged_resource(*rows))
        return IST_OK;
    ist_jagged *moved = NULL;
    IST_TRY(ist_stream_wait(stream));
    IST_TRY(ist_jagged_create(ist_jagged_type(*rows), ist_rows_even(0, 0), wanted, NULL, NULL, &moved));
    ist_status status = ist_jagged_copy(*rows, NULL, moved);
    ist_jagged_release(*rows);
    *rows = moved;
    return status == IST_OK ? ist_stream_wait(ist_stream_default(ist_resource_space(wanted).device)) : status;
}
