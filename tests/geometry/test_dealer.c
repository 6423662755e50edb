/* How portions are handed out, with work that only notes them. */
#include "base/internal.h"
#include "device/fixtures.h"
#include "sharing/dealer.h"

#include <stdatomic.h>

enum {
    COUNT = 3000000,
    MOST_ITEMS = 100000
};

static _Atomic uint8_t visits[COUNT];
static _Atomic uint64_t done_by_others;
static uint32_t threads_given[3];
static ist_device_list devices;

/* The last device ends its first portion only once the others have done all the rest. */
static ist_status note(void *unused, const isti_portion *portion) {
    (void)unused;
    CHECK(portion->count > 0 && portion->count <= MOST_ITEMS);
    for (uint64_t i = 0; i < portion->count; i++)
        atomic_fetch_add_explicit(&visits[portion->first + i], 1, memory_order_relaxed);
    for (uint32_t k = 0; k < devices.count; k++)
        if (devices.devices[k] == portion->device)
            threads_given[k] = portion->threads;
    if (portion->device != devices.devices[2])
        done_by_others += portion->count;
    while (portion->device == devices.devices[2] && done_by_others + portion->count < COUNT)
        usleep(1000);
    return IST_OK;
}

static void a_stalled_device_holds_back_only_its_own_portion(void) {
    uint64_t shares[IST_DEVICE_LIST_MAX_COUNT];
    CHECK_OK(ist_device_list_get("emu:0,cpu,emu:1", &devices));
    CHECK_OK(isti_deal_portions(&(isti_dealt_job){&devices, COUNT, MOST_ITEMS, 8, .work = note}, shares));
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQUAL(atomic_load_explicit(&visits[i], memory_order_relaxed), 1);
    CHECK(shares[2] == MOST_ITEMS && shares[0] + shares[1] == COUNT - MOST_ITEMS);
    CHECK(threads_given[0] == 2 && threads_given[1] == 4 && threads_given[2] == 2);
}

int main(void) {
    RUN(a_stalled_device_holds_back_only_its_own_portion);
    return 0;
}
