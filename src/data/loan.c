/* Accesses to a placed array: which conflict, what each needs copied, and what it leaves current. */
#include "data/array.h"

#include "device/raw.h"

static bool writes(const isti_loan *loan) {
    return loan->access != IST_READ;
}

static const char *side_of(const isti_replica *replica) {
    return replica->device == ist_device_cpu() ? "the host" : ist_device_name(replica->device);
}

static const char *purpose_of(const isti_loan *loan) {
    return writes(loan) ? "writing" : "reading";
}

ist_status isti_array_check_idle(const ist_array *array, bool allows_exports, const char *action) {
    for (const isti_loan *loan = array->loans; loan; loan = loan->next)
        if (!(loan->is_export && allows_exports))
            return ist_fail(IST_INVALID_ARGUMENT, "cannot %s while it is %s for %s on %s", action,
                            loan->is_export ? "exported" : "acquired", purpose_of(loan),
                            side_of(loan->replica));
    return IST_OK;
}

static ist_status check_conflicts(const ist_array *array, const isti_loan *loan) {
    for (const isti_loan *held = array->loans; held; held = held->next) {
        bool is_joint = held->party == loan->party && held->replica == loan->replica;
        if (!held->is_export && !is_joint && (writes(held) || writes(loan)))
            return ist_fail(IST_INVALID_ARGUMENT,
                            "cannot have it for %s on %s while it is acquired for %s on %s", purpose_of(loan),
                            side_of(loan->replica), purpose_of(held), side_of(held->replica));
    }
    if (loan->is_export && writes(loan) && array->owner && array->owner != loan->replica)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "cannot export it for writing on %s while %s has a writable export",
                        side_of(loan->replica), side_of(array->owner));
    return IST_OK;
}

/* A party's parts share one refresh, which matters if there is an owner. */
static bool needs_data(const ist_array *array, const isti_loan *loan) {
    for (const isti_loan *held = array->loans; held; held = held->next)
        if (held->party == loan->party && held->replica == loan->replica && held->access != IST_OVERWRITE)
            return false;
    return loan->access != IST_OVERWRITE;
}

static isti_loan **link_to(ist_array *array, const isti_loan *loan) {
    isti_loan **link = &array->loans;
    while (*link && *link != loan)
        link = &(*link)->next;
    return link;
}

static void list(ist_array *array, isti_loan *loan) {
    isti_loan **link = loan->is_leased ? link_to(array, array->leased) : &array->loans;
    loan->next = *link;
    isti_before_publishing();
    *link = loan;
    if (loan->is_leased)
        array->leased = loan;
}

/* A child that was forked inside a call has forgotten its loan. */
static void unlist(ist_array *array, const isti_loan *loan) {
    isti_loan **link = link_to(array, loan);
    if (array->leased == loan)
        array->leased = loan->next;
    if (*link)
        *link = loan->next;
}

static ist_status begin(ist_array *array, ist_device *device, isti_loan *loan) {
    if (device != ist_device_cpu() && isti_type_traits_of(array->item)->has_pointers)
        return ist_type_check_storable(array->item);
    IST_TRY(isti_replica_find(array, device, &loan->replica));
    isti_replica *replica = loan->replica;
    IST_TRY(check_conflicts(array, loan));
    IST_TRY(needs_data(array, loan) ? isti_replica_refresh(array, replica, loan->stream)
                                    : isti_replica_provide(array, replica, loan->stream));
    IST_TRY(isti_replica_enter(array, replica, writes(loan), loan->stream, &loan->stream));
    if (device == array->wanted)
        array->obstacle[0] = '\0';
    if (loan->is_export) {
        isti_replica_leave(array, replica, writes(loan), loan->stream);
        loan->holder = loan->stream->timeline ? isti_timeline_retain(loan->stream->timeline) : NULL;
        if (writes(loan))
            array->owner = replica;
    }
    list(array, loan);
    return IST_OK;
}

static bool has_writer(const ist_array *array, bool is_export) {
    const isti_loan *loan = array->loans;
    while (loan && !(writes(loan) && loan->is_export == is_export))
        loan = loan->next;
    return loan != NULL;
}

static void end_export(ist_array *array, const isti_loan *loan) {
    isti_replica *replica = loan->replica;
    if (loan->holder && !isti_device_is_gone(replica->device))
        isti_order_note(&replica->order,
                        (isti_queued){loan->holder, isti_timeline_latest(loan->holder), writes(loan)});
    isti_timeline_release(loan->holder);
    if (writes(loan) && !has_writer(array, true)) {
        isti_replica_prevail(array, replica);
        array->owner = NULL;
    }
}

/* A write that failed gives way to any other copy that is current. */
static void roll_back(ist_array *array, isti_replica *replica) {
    for (const isti_replica *each = &array->host; each; each = each->next)
        if (each != replica && each->is_current)
            replica->is_current = false;
}

static ist_status end_access(ist_array *array, const isti_loan *loan, isti_outcome outcome) {
    isti_replica *replica = loan->replica;
    if (outcome == ISTI_UNUSED)
        return IST_OK;
    isti_replica_leave(array, replica, writes(loan), loan->stream);
    /* A party's last writer does the rest for all. */
    if (!writes(loan) || has_writer(array, false) || replica == array->owner)
        return IST_OK;
    if (array->owner)
        return outcome == ISTI_DONE ? isti_replica_copy(array, replica, loan->stream, array->owner) : IST_OK;
    if (outcome == ISTI_DONE)
        isti_replica_prevail(array, replica);
    else
        roll_back(array, replica);
    return IST_OK;
}

static ist_status end(isti_loan *loan, isti_outcome outcome) {
    ist_array *array = loan->array;
    isti_array_lock(array);
    unlist(array, loan);
    ist_status status = IST_OK;
    if (loan->is_export)
        end_export(array, loan);
    else
        status = isti_array_blame(array, end_access(array, loan, outcome));
    if (status == IST_OK && array->awaits_placement && !array->loans && array->owners > 1)
        isti_array_settle(array, false, NULL);
    isti_array_unlock(array);
    ist_array_release(array);
    return status;
}

ist_status isti_array_lend(ist_array *array, ist_device *device, ist_access access, bool is_export,
                           isti_loan *loan, char **block) {
    /* An export makes its side the owner at once, so it cannot do without the data. */
    *loan = (isti_loan){.party = loan->party,
                        .stream = loan->stream,
                        .is_leased = loan->is_leased,
                        .array = array,
                        .access = is_export && access == IST_OVERWRITE ? IST_WRITE : access,
                        .is_export = is_export};
    isti_array_lock(array);
    ist_status status = begin(array, device, loan);
    if (status == IST_OK) {
        loan->end = end;
        *block = loan->replica->storage.data;
        ist_array_retain(array);
    }
    isti_array_unlock(array);
    return isti_array_blame(array, status);
}
