/* A placed array's life, its count, and its items in and out. */
#include "data/array.h"

#include <isthmus/copy.h>
#include <isthmus/instruments.h>

#include "base/ascii.h"
#include "base/failure.h"
#include "data/place.h"
#include "data/transpose.h"
#include "device/capture.h"
#include "transfer/bulk.h"

#include <stdio.h>
#include <stdlib.h>

ist_status isti_array_blame(const ist_array *array, ist_status status) {
    return status == IST_OK ? IST_OK : ist_fail(status, "%s: %s", array->subject, ist_last_error());
}

uint64_t ist_array_count(const ist_array *array) {
    return array->count;
}

const ist_type *ist_array_type(const ist_array *array) {
    return array->item;
}

bool ist_array_is_table(const ist_array *array) {
    return array->is_table;
}

/* Work on the rows of one block */

/* The rows from `first` on, and the caller's items for them if there are any. */
typedef struct rows {
    uint64_t first, count;
    void *items;
    ist_space space;
} rows;

/* The host's block may be pinned, and then its device does the work. Else that of the caller's items does. */
static ist_status choose_stream(ist_space own, ist_space other, ist_stream *given, ist_stream **out) {
    ist_device *device = own.kind == IST_MEMORY_HOST ? other.device : own.device;
    IST_TRY(isti_stream_resolve(device, isti_stream_on(device, given), out));
    if (device != ist_device_cpu())
        IST_TRY(isti_stream_check_not_capturing(*out, "use a placed array"));
    bool crosses = other.kind != IST_MEMORY_HOST && other.device != device;
    return crosses ? ist_stream_wait(isti_stream_on(other.device, given)) : IST_OK;
}

static ist_status copy_rows(const ist_array *array, const isti_storage *block, uint64_t capacity, rows some,
                            bool is_read, ist_stream *stream) {
    size_t width = array->item->bytes;
    if (some.count == 0)
        return IST_OK;
    if (isti_column_width(array->columns) != width)
        return isti_transpose((isti_transposition){array->item, block, 0, capacity, some.first, some.count,
                                                   some.items, some.space, is_read},
                              stream);
    char *cells = block->data + some.first * width;
    return is_read ? isti_copy_bulk(cells, some.count * width, stream, some.items)
                   : isti_copy_bulk(some.items, some.count * width, stream, cells);
}

/* The host may use its block as soon as a call returns. */
static ist_status finish_on(const isti_storage *block, ist_status status, ist_stream *stream) {
    if (block->space.kind != IST_MEMORY_PINNED)
        return status;
    isti_failure failure = {0};
    isti_failure_keep(&failure, status);
    isti_failure_keep(&failure, ist_stream_wait(stream));
    return isti_failure_raise(&failure);
}

/* Changing the count */

typedef struct change {
    rows added; /* the rows before these are kept, and none follows */
    bool leaves_unset;
    ist_stream *stream;
} change;

static uint64_t count_after(const change *c) {
    return c->added.first + c->added.count;
}

static ist_status fill_block(const ist_array *array, const change *c, const isti_storage *old,
                             const isti_storage *block, uint64_t capacity) {
    ist_stream *stream = NULL;
    IST_TRY(choose_stream(block->space, c->added.space, c->stream, &stream));
    ist_status status = IST_OK;
    size_t next_old = 0, next = 0;
    for (uint32_t k = 0; status == IST_OK && k < array->column_count; k++) {
        const ist_field *column = &array->columns[k];
        size_t from = isti_column_place(column, array->capacity, &next_old);
        size_t to = isti_column_place(column, capacity, &next);
        if (block != old)
            status =
                isti_storage_copy(old, from, c->added.first * isti_column_width(column), stream, block, to);
        if (status == IST_OK && !c->added.items && !c->leaves_unset)
            status = isti_column_fill(block, to, column, NULL, c->added.first, c->added.count, stream);
    }
    if (status == IST_OK && c->added.items)
        status = copy_rows(array, block, capacity, c->added, false, stream);
    return finish_on(block, status, stream);
}

/* The change takes effect only if all its steps succeed, so rows that are given up are not written over. */
static ist_status change_block(ist_array *array, const change *c, isti_replica *replica, uint64_t capacity) {
    ist_stream *own = NULL;
    isti_storage fresh = {0};
    bool moves = capacity != array->capacity || !replica->storage.resource || c->added.first < array->count;
    IST_TRY(isti_replica_enter(array, replica, true, c->stream, &own));
    if (moves)
        IST_TRY(isti_replica_allocate(array, replica, capacity, own, &fresh));
    ist_status status = fill_block(array, c, &replica->storage, moves ? &fresh : &replica->storage, capacity);
    if (moves && status == IST_OK)
        isti_replica_adopt(replica, fresh, own);
    else
        isti_storage_release(&fresh, own);
    isti_replica_leave(array, replica, true, own);
    IST_TRY(status);
    isti_replica_prevail(array, replica);
    for (isti_replica *each = &array->host; each && capacity != array->capacity; each = each->next)
        if (each != replica)
            isti_replica_drop(each);
    array->capacity = capacity;
    return IST_OK;
}

/* At most half of a block is spare. Room to grow is given up if it does not fit. */
static ist_status change_on(ist_array *array, const change *c, ist_device *device) {
    uint64_t count = count_after(c), capacity = array->capacity;
    if (count > capacity)
        capacity = isti_max(count, c->added.first ? capacity + capacity / 2 : 0);
    else if (count < capacity - capacity / 2)
        capacity = count;
    isti_replica *replica = NULL;
    IST_TRY(isti_replica_find(array, device, &replica));
    if (c->added.first)
        IST_TRY(isti_replica_refresh(array, replica, c->stream));
    ist_status status = change_block(array, c, replica, capacity);
    return status == IST_OUT_OF_MEMORY && capacity > count ? change_block(array, c, replica, count) : status;
}

ist_status isti_array_trim_for(ist_array *array, ist_device *device, ist_stream *stream) {
    isti_replica *replica = NULL;
    isti_storage trial;
    ist_stream *own = NULL;
    IST_TRY(isti_replica_find(array, device, &replica));
    IST_TRY(isti_replica_enter(array, replica, true, stream, &own));
    IST_TRY(isti_replica_allocate(array, replica, array->count, own, &trial));
    isti_storage_release(&trial, own);
    IST_TRY(isti_replica_refresh(array, &array->host, stream));
    change c = {{array->count, .space = {ist_device_cpu()}}, .stream = stream};
    return change_block(array, &c, &array->host, array->count);
}

static ist_status apply(ist_array *array, const change *c) {
    size_t bytes = 0;
    IST_TRY(isti_array_check_idle(array, false, "resize it"));
    IST_TRY(isti_storage_measure(array->item, count_after(c), &bytes));
    bool only_cuts =
        c->added.count == 0 && c->added.first && c->added.first >= array->capacity - array->capacity / 2;
    ist_status status = only_cuts ? IST_OK : IST_OUT_OF_MEMORY;
    ist_device *wanted = array->wanted;
    if (!only_cuts && wanted && wanted != ist_device_cpu() &&
        (c->added.first == 0 || isti_replica_if_current(array, wanted)))
        status = change_on(array, c, wanted);
    if (status == IST_OUT_OF_MEMORY)
        status = change_on(array, c, ist_device_cpu());
    IST_TRY(status);
    array->count = count_after(c);
    isti_array_settle(array, c->added.items != NULL, c->stream); /* more appends may follow */
    return IST_OK;
}

static ist_status apply_locked(ist_array *array, change c) {
    if (!c.added.space.device)
        c.added.space.device = ist_device_cpu();
    isti_array_lock(array);
    ist_status status = apply(array, &c);
    isti_array_unlock(array);
    return isti_array_blame(array, status);
}

ist_status isti_array_renew(ist_array *array, uint64_t count, ist_stream *stream) {
    return apply_locked(array, (change){{0, count}, .stream = stream});
}

static ist_status check_resizable(const ist_array *array) {
    if (array->is_image)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has an item for each voxel; use ist_image_set_grid",
                        array->subject);
    return IST_OK;
}

ist_status ist_array_resize(ist_array *array, uint64_t count, const ist_resize_options *options,
                            ist_stream *stream) {
    ISTI_REQUIRE(array);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_resize_options));
    IST_TRY(check_resizable(array));
    uint64_t kept = isti_min(count, array->count);
    return apply_locked(array, (change){{kept, count - kept}, options && options->leaves_unset, stream});
}

ist_status ist_array_append(ist_array *array, const ist_type *item, const void *items, uint64_t count,
                            ist_stream *stream) {
    ISTI_REQUIRE(array);
    change c = {{array->count, count, (void *)items}, .stream = stream};
    IST_TRY(check_resizable(array));
    IST_TRY(isti_storage_find_items(array->subject, array->item, item, items, count, &c.added.space));
    return apply_locked(array, c);
}

/* Life */

static ist_status check_resources(const ist_array_options *options) {
    ist_memory_kind host =
        options->host_resource ? ist_resource_space(options->host_resource).kind : IST_MEMORY_HOST;
    if (host != IST_MEMORY_HOST && host != IST_MEMORY_PINNED)
        return ist_fail(IST_INVALID_ARGUMENT, "the host's resource, %s, gives neither host nor pinned memory",
                        ist_resource_spec(options->host_resource));
    if (options->device_resource && ist_resource_space(options->device_resource).kind == IST_MEMORY_PINNED)
        return ist_fail(IST_INVALID_ARGUMENT, "the device's resource, %s, gives pinned memory",
                        ist_resource_spec(options->device_resource));
    return IST_OK;
}

static ist_status set_up(ist_array *array, const ist_type *item, const ist_array_options *options) {
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_array_options));
    IST_TRY(check_resources(options));
    IST_TRY(isti_storage_admit(options->host_resource, item, &array->item));
    item = array->item;
    if (array->is_table && item->kind != IST_TYPE_RECORD)
        return ist_fail(IST_INVALID_ARGUMENT, "a table's rows are records, and %s is none", item->name);
    array->only_column = (ist_field){"", item};
    array->columns = array->is_table ? item->fields : &array->only_column;
    array->column_count = array->is_table ? item->field_count : 1;
    const char *noun = array->is_image ? "image" : array->is_table ? "table" : "array";
    const char *name = options->label ? options->label : item->name;
    snprintf(array->subject, sizeof array->subject, options->label ? "the %s '%.*s'" : "the %s of %.*s", noun,
             (int)isti_cut_length(name, IST_LABEL_MAX_BYTES), name);
    if (options->host_resource)
        array->host_resource = ist_resource_retain(options->host_resource);
    if (options->device_resource)
        array->device_resource = ist_resource_retain(options->device_resource);
    return isti_array_set_preference(array, options->preferred_device ? options->preferred_device : "cpu",
                                     false);
}

ist_status isti_array_create(const ist_type *item, bool is_table, uint64_t count, const ist_voxel_grid *grid,
                             const ist_array_options *options, ist_stream *stream, ist_array **out) {
    static const ist_array_options defaults;
    options = options ? options : &defaults;
    ist_array *array = isti_new(1, sizeof *array, "an array");
    if (!array)
        return IST_OUT_OF_MEMORY;
    static _Atomic uint64_t latest_number;
    array->number = ++latest_number;
    array->owners = 1;
    array->is_table = is_table;
    array->is_image = grid != NULL;
    if (grid)
        array->grid = *grid;
    array->host.device = ist_device_cpu();
    isti_mutex_init(&array->mutex);
    ist_status status = set_up(array, item, options);
    if (status == IST_OK)
        status = apply_locked(array, (change){{0, count}, options->leaves_unset, stream});
    if (status == IST_OK)
        *out = array;
    else
        ist_array_release(array);
    return status;
}

ist_status ist_array_create(const ist_type *item, uint64_t count, const ist_array_options *options,
                            ist_stream *stream, ist_array **out) {
    ISTI_REQUIRE(item);
    ISTI_REQUIRE(out);
    return isti_array_create(item, false, count, NULL, options, stream, out);
}

ist_status ist_array_create_table(const ist_type *row, uint64_t count, const ist_array_options *options,
                                  ist_stream *stream, ist_array **out) {
    ISTI_REQUIRE(row);
    ISTI_REQUIRE(out);
    return isti_array_create(row, true, count, NULL, options, stream, out);
}

ist_array *ist_array_retain(ist_array *array) {
    if (array)
        array->owners++;
    return array;
}

void ist_array_release(ist_array *array) {
    if (!array || --array->owners)
        return;
    for (isti_replica *each = &array->host, *next = NULL; each; each = next) {
        next = each->next;
        isti_replica_drop(each);
        if (each != &array->host)
            free(each);
    }
    ist_resource_release(array->host_resource);
    ist_resource_release(array->device_resource);
    isti_mutex_destroy(&array->mutex);
    free(array);
}

/* Items in and out */

/* A read is best done where the caller's items are, and a write at home. */
static ist_device *choose_side(ist_array *array, ist_space items, ist_access access) {
    isti_array_lock(array);
    ist_device *home = isti_array_home(array);
    ist_device *near = items.kind == IST_MEMORY_DEVICE ? items.device : ist_device_cpu();
    const isti_replica *replica = isti_replica_if_current(array, access == IST_READ ? near : home);
    if (!replica)
        replica = isti_replica_if_current(array, access == IST_READ ? home : near);
    if (!replica)
        replica = isti_replica_any_current(array);
    isti_array_unlock(array);
    return access == IST_OVERWRITE ? home : replica->device;
}

static ist_status exchange_on(ist_array *array, ist_device *side, rows some, ist_access access,
                              ist_stream *given) {
    isti_loan loan = {.party = &loan, .stream = given};
    char *data = NULL;
    IST_TRY(isti_array_lend(array, side, access, false, &loan, &data));
    const isti_storage *block = &loan.replica->storage;
    ist_stream *stream = NULL;
    ist_status status = choose_stream(block->space, some.space, given, &stream);
    if (status == IST_OK)
        status = finish_on(block, copy_rows(array, block, array->capacity, some, access == IST_READ, stream),
                           stream);
    return isti_loans_end(&loan, 1, isti_array_blame(array, status), ISTI_FAILED);
}

/* A device may lack the room for a block, or for converting a table's rows. */
static ist_status exchange(ist_array *array, const ist_type *item, rows some, bool is_read,
                           ist_stream *given) {
    IST_TRY(isti_check_slice(array->subject, array->count, "items", some.first, some.count));
    IST_TRY(isti_storage_find_items(array->subject, array->item, item, some.items, some.count, &some.space));
    if (some.count == 0)
        return IST_OK;
    ist_access access = is_read ? IST_READ : some.count == array->count ? IST_OVERWRITE : IST_WRITE;
    ist_device *side = choose_side(array, some.space, access);
    ist_status status = exchange_on(array, side, some, access, given);
    if (status == IST_OUT_OF_MEMORY && side != ist_device_cpu())
        status = exchange_on(array, ist_device_cpu(), some, access, given);
    return status;
}

ist_status ist_array_write(ist_array *array, uint64_t first, const ist_type *item, const void *items,
                           uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(array);
    return exchange(array, item, (rows){first, count, (void *)items}, false, stream);
}

ist_status ist_array_read(ist_array *array, uint64_t first, uint64_t count, ist_stream *stream,
                          const ist_type *item, void *items) {
    ISTI_REQUIRE(array);
    return exchange(array, item, (rows){first, count, items}, true, stream);
}
