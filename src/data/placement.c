/* A placed array's preference, moving it there, and saying where it is. */
#include "data/array.h"

#include "base/ascii.h"
#include "base/failure.h"
#include "device/backend.h"
#include "kernel/location.h"

#include <stdio.h>

static void note_obstacle(ist_array *array) {
    snprintf(array->obstacle, sizeof array->obstacle, "%.*s", (int)sizeof array->obstacle - 1,
             ist_last_error());
}

void isti_array_lock(ist_array *array) {
    if (isti_mutex_lock(&array->mutex))
        array->loans = array->leased;
    if (array->wanted && isti_device_check(array->wanted) != IST_OK) {
        array->wanted = NULL;
        note_obstacle(array);
    }
}

void isti_array_unlock(ist_array *array) {
    isti_mutex_unlock(&array->mutex);
}

ist_status isti_array_set_preference(ist_array *array, const char *device, bool allows_unknown) {
    size_t length = strnlen(device, sizeof array->preference);
    if (length > IST_PREFERENCE_MAX_BYTES)
        return ist_fail(IST_INVALID_ARGUMENT, "the device name '%.*s...' passes %d bytes",
                        IST_PREFERENCE_MAX_BYTES, device, IST_PREFERENCE_MAX_BYTES);
    ist_device *wanted = NULL;
    ist_status status = ist_device_get(device, &wanted);
    if (status == IST_INVALID_ARGUMENT && !allows_unknown)
        return status;
    if (status == IST_OK && wanted != ist_device_cpu())
        status = ist_type_check_storable(array->item);
    memmove(array->preference, device, length + 1);
    array->wanted = status == IST_OK ? wanted : NULL;
    array->obstacle[0] = '\0';
    if (status != IST_OK)
        note_obstacle(array);
    return IST_OK;
}

ist_device *isti_array_home(const ist_array *array) {
    return array->owner ? array->owner->device : array->obstacle[0] ? ist_device_cpu() : array->wanted;
}

static bool is_lent(const ist_array *array, const isti_replica *replica) {
    const isti_loan *loan = array->loans;
    while (loan && loan->replica != replica)
        loan = loan->next;
    return loan != NULL;
}

static ist_status move_to(ist_array *array, ist_device *device, ist_stream *stream) {
    isti_replica *replica = NULL;
    IST_TRY(isti_replica_find(array, device, &replica));
    return isti_replica_refresh(array, replica, stream);
}

static ist_status move_home(ist_array *array, bool keeps_room, ist_stream *stream) {
    if (array->wanted) {
        array->obstacle[0] = '\0';
        ist_status status = move_to(array, array->wanted, stream);
        if (status != IST_OUT_OF_MEMORY || array->wanted == ist_device_cpu())
            return status;
        ist_fail(status, "%s is full: %s", ist_device_name(array->wanted), ist_last_error());
        note_obstacle(array);
        if (!keeps_room && !array->loans && array->capacity > array->count &&
            isti_array_trim_for(array, array->wanted, stream) == IST_OK)
            return move_home(array, true, stream);
    }
    return move_to(array, ist_device_cpu(), stream);
}

/* An owner has the data wherever it should be, and an exported block stays. */
static ist_status place(ist_array *array, bool keeps_room, ist_stream *stream) {
    if (!array->owner)
        IST_TRY(move_home(array, keeps_room, stream));
    const ist_device *home = isti_array_home(array);
    array->awaits_placement = array->owner && home != array->wanted;
    for (isti_replica *each = array->host.next; each; each = each->next) {
        if (each->device != home && is_lent(array, each))
            array->awaits_placement = true;
        else if (each->device != home)
            isti_replica_drop(each);
    }
    return IST_OK;
}

void isti_array_settle(ist_array *array, bool keeps_room, ist_stream *stream) {
    array->awaits_placement = false;
    if (place(array, keeps_room, stream) != IST_OK)
        note_obstacle(array);
}

static ist_status change_preference(ist_array *array, const char *device, ist_stream *stream) {
    IST_TRY(isti_array_check_idle(array, true, "change its preferred device"));
    char preference[sizeof array->preference], obstacle[sizeof array->obstacle];
    ist_device *wanted = array->wanted;
    memcpy(preference, array->preference, sizeof preference);
    memcpy(obstacle, array->obstacle, sizeof obstacle);
    IST_TRY(isti_array_set_preference(array, device, false));
    ist_status status = place(array, false, stream);
    if (status != IST_OK) {
        array->wanted = wanted;
        memcpy(array->preference, preference, sizeof preference);
        memcpy(array->obstacle, obstacle, sizeof obstacle);
        for (isti_replica *each = array->host.next; each; each = each->next)
            if (!each->is_current && each->device != wanted && !is_lent(array, each))
                isti_replica_drop(each);
    }
    return status;
}

ist_status ist_array_prefer(ist_array *array, const char *device, ist_stream *stream) {
    ISTI_REQUIRE(array);
    ISTI_REQUIRE(device);
    isti_array_lock(array);
    ist_status status = change_preference(array, device, stream);
    isti_array_unlock(array);
    return isti_array_blame(array, status);
}

void isti_array_prefer_any(ist_array *array, const char *device, ist_stream *stream) {
    char name[IST_PREFERENCE_MAX_BYTES + 1] = "";
    memcpy(name, device, isti_cut_length(device, IST_PREFERENCE_MAX_BYTES));
    isti_array_lock(array);
    if (isti_array_set_preference(array, name, true) == IST_OK)
        isti_array_settle(array, false, stream);
    isti_array_unlock(array);
}

const char *ist_array_preference(const ist_array *array) {
    return array->preference;
}

ist_status ist_array_location(ist_array *array, ist_location *out) {
    ISTI_REQUIRE(array);
    ISTI_REQUIRE(out);
    isti_array_lock(array);
    const isti_replica *first = isti_replica_if_current(array, array->wanted);
    char reason[sizeof array->obstacle + 1];
    bool is_preferred = first != NULL;
    if (!first)
        first = isti_replica_any_current(array);
    if (array->obstacle[0] && first == &array->host)
        snprintf(reason, sizeof reason, "%s", array->obstacle);
    else
        snprintf(reason, sizeof reason, "it prefers %s, but %s", array->preference,
                 array->owner ? "a writable export keeps it here" : "was last written elsewhere");
    isti_location_set(first->device, is_preferred ? NULL : reason, out);
    for (const isti_replica *each = &array->host; each && !array->owner; each = each->next)
        if (each != first && each->is_current)
            isti_location_add(each->device, out);
    isti_array_unlock(array);
    return IST_OK;
}
