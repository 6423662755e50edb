#include "sharing/shared_query.h"

#include "base/checked.h"
#include "sharing/portion.h"

#include <isthmus/copy.h>

#include <stdlib.h>

/* A portion's rows, on the host. */
typedef struct piece {
    struct piece *next;
    uint64_t first;
    ist_jagged *rows;
} piece;

typedef struct shared_query {
    const isti_query *whole;
    int mode;
    const isti_row_plan *plan; /* if it gives rows */
    ist_resource *host;
    _Atomic uint64_t non_finite;
    _Atomic(piece *) pieces;
} shared_query;

static ist_status answer_rows(shared_query *shared, const isti_query *query, uint64_t first,
                              ist_intersect_summary *summary) {
    piece *made = isti_new(1, sizeof *made, "a query's rows");
    if (!made)
        return IST_OUT_OF_MEMORY;
    made->first = first;
    made->next = shared->pieces;
    while (!atomic_compare_exchange_weak(&shared->pieces, &made->next, made))
        continue;
    return isti_query_run_rows(query, shared->plan, shared->host, &made->rows, summary);
}

static ist_status answer_portion(void *context, const isti_portion *portion) {
    shared_query *shared = context;
    isti_portion_query part;
    ist_intersect_summary summary = {0};
    ist_status status = isti_portion_begin(shared->whole, portion, &part);
    if (status == IST_OK)
        status = shared->plan ? answer_rows(shared, &part.query, portion->first, &summary)
                              : isti_query_run(&part.query, shared->mode, &summary);
    shared->non_finite += summary.non_finite;
    return isti_portion_end(&part, status);
}

static ist_status share_out(shared_query *shared, ist_intersect_summary *summary) {
    const ist_intersect_options *options = &shared->whole->options;
    isti_dealt_job job = {options->devices,
                          shared->whole->count,
                          .threads = options->threads,
                          .progress = options->progress,
                          .progress_context = options->progress_context,
                          .work = answer_portion,
                          .context = shared};
    uint64_t shares[IST_DEVICE_LIST_MAX_COUNT];
    IST_TRY(isti_portions_prepare(shared->whole, &job.most_items));
    IST_TRY(isti_deal_portions(&job, shares));
    uint32_t busiest = 0;
    for (uint32_t k = 1; k < job.devices->count; k++)
        busiest = shares[k] > shares[busiest] ? k : busiest;
    if (summary)
        *summary = (ist_intersect_summary){job.devices->devices[busiest], shared->non_finite};
    return IST_OK;
}

ist_status isti_share_query(const isti_query *query, int mode, ist_intersect_summary *summary) {
    return share_out(&(shared_query){query, mode}, summary);
}

static ist_status create_whole(const shared_query *shared, ist_resource *resource, ist_jagged **out) {
    uint64_t count = shared->whole->count;
    int64_t *sizes = isti_new(count, sizeof *sizes, "the sizes of a query's rows");
    if (!sizes)
        return IST_OUT_OF_MEMORY;
    for (const piece *each = shared->pieces; each; each = each->next) {
        const int64_t *offsets = ist_jagged_offsets(each->rows);
        for (uint64_t row = 0, rows = ist_jagged_row_count(each->rows); row < rows; row++)
            sizes[each->first + row] = offsets[row + 1] - offsets[row];
    }
    ist_status status =
        ist_jagged_create(shared->plan->item, ist_rows_of_sizes(IST_TYPED(int64_t, sizes), count), resource,
                          &(ist_jagged_options){.leaves_unset = true}, NULL, out);
    free(sizes);
    return status;
}

static ist_status fill_whole(const shared_query *shared, ist_jagged *whole) {
    size_t item_bytes = shared->plan->item->bytes;
    for (const piece *each = shared->pieces; each; each = each->next) {
        int64_t offset = 0;
        size_t bytes = ist_jagged_capacity(each->rows) * item_bytes;
        if (bytes == 0)
            continue;
        IST_TRY(ist_copy(ist_jagged_offsets(whole) + each->first, sizeof offset, NULL, &offset));
        IST_TRY(ist_copy(ist_jagged_data(each->rows), bytes, NULL,
                         (char *)ist_jagged_data(whole) + (size_t)offset * item_bytes));
    }
    return ist_stream_wait(ist_stream_default(ist_resource_space(ist_jagged_resource(whole)).device));
}

/* A row's place is known only once all before it are, so each portion's rows wait on the host. */
ist_status isti_share_query_rows(const isti_query *query, const isti_row_plan *plan, ist_resource *resource,
                                 ist_jagged **out, ist_intersect_summary *summary) {
    shared_query shared = {query, .plan = plan};
    ist_jagged *whole = NULL;
    IST_TRY(ist_resource_default((ist_space){ist_device_cpu(), IST_MEMORY_HOST}, &shared.host));
    ist_status status = share_out(&shared, summary);
    if (status == IST_OK)
        status = create_whole(&shared, resource ? resource : shared.host, &whole);
    if (status == IST_OK)
        status = fill_whole(&shared, whole);
    for (piece *each = shared.pieces, *next = NULL; each; each = next) {
        next = each->next;
        ist_jagged_release(each->rows);
        free(each);
    }
    ist_resource_release(shared.host);
    if (status == IST_OK)
        *out = whole;
    else
        ist_jagged_release(whole);
    return status;
}
