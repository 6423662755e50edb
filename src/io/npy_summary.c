#include "io/npy_summary.h"

#include "base/checked.h"
#include "io/npy_item.h"

static ist_status skip_values(isti_input *input, uint64_t bytes) {
    const size_t step_bytes = (size_t)64 << 10;
    const char *unused = NULL;
    for (; bytes > 0; bytes -= isti_min(bytes, step_bytes))
        IST_TRY(isti_input_take(input, isti_min(bytes, step_bytes), "its values", &unused));
    return IST_OK;
}

static ist_status summarize(isti_input *input, isti_npy_item *item, isti_npy_summary *out) {
    IST_TRY(isti_npy_header_read(input, &out->header));
    ist_status status = isti_npy_item_create(&out->header, "record", item);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", input->name, ist_last_error());
    out->type = item->type;
    out->header.descr = (isti_span){0};
    uint64_t count = 0;
    if (!isti_npy_header_count(&out->header, &count) ||
        !isti_multiply(count, item->stored_bytes, &out->values_bytes))
        return isti_input_fail(input, "its shape promises more bytes than 64 bits count");
    if (input->size == ISTI_UNKNOWN_SIZE)
        return skip_values(input, out->values_bytes);
    return isti_input_check_claim(input, count, item->stored_bytes, "items");
}

ist_status isti_npy_summarize(const char *path, isti_npy_summary *out) {
    isti_input input;
    isti_npy_item item = {0};
    ist_status status = isti_input_open(path, &input);
    if (status == IST_OK)
        status = summarize(&input, &item, out);
    isti_npy_item_release(&item);
    isti_input_close(&input);
    return status;
}
