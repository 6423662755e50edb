#include "files/device_choice.h"

#include "base/settings.h"

#include <isthmus/kernel.h>

/* Twice what a CUDA context costs, since the GPU's own work is not free. */
#define REPAYING_SECONDS 0.5

/* Less than this is too noisy to go by. */
#define TELLING_SECONDS 0.02

ist_status isti_device_choice_begin(ist_device *named, const ist_device_list *devices,
                                    isti_device_choice *choice) {
    if (devices) {
        IST_TRY(ist_device_list_check(devices));
        named = devices->devices[0];
    }
    bool is_preset = isti_preset_device() != NULL;
    *choice = (isti_device_choice){named ? named : ist_device_cpu(), devices, .is_final = named || is_preset};
    return !named && is_preset ? ist_device_get("auto", &choice->device) : IST_OK;
}

/* A job of unknown size is taken to be half done. */
static double seconds_left(const isti_device_choice *choice, uint64_t total) {
    if (total == 0)
        return choice->seconds;
    uint64_t left = total > choice->items ? total - choice->items : 0;
    return choice->seconds * (double)left / (double)choice->timed_items;
}

void isti_device_choice_update(isti_device_choice *choice, uint64_t items, double seconds, uint64_t total) {
    if (choice->items > 0) {
        choice->timed_items += items;
        choice->seconds += seconds;
    }
    choice->items += items;
    if (choice->is_final || choice->seconds < TELLING_SECONDS ||
        seconds_left(choice, total) < REPAYING_SECONDS)
        return;
    choice->is_final = true;
    ist_device *best = NULL;
    if (ist_device_get("auto", &best) == IST_OK && ist_device_probe(best) == IST_OK)
        choice->device = best;
}
