#include "device_option.h"

#include "rank.h"

#include "base/checked.h"
#include "base/team.h"

#include <stdio.h>
#include <string.h>

const cli_option cli_device_option = {"device", 0, "NAME",
                                      "auto (the default), cpu, cuda[:N], hip[:N], opencl[:N] or emu[:N]"};
const cli_option cli_device_list_option = {
    "device", 0, "LIST", "auto (the default), all, or some of cpu,cuda[:N],hip[:N],opencl[:N],emu[:N]"};

static bool is_list(const char *names) {
    return names && (strchr(names, ',') || strcmp(names, "all") == 0);
}

static ist_status find_one(const char *name, ist_device **out) {
    *out = NULL;
    if (!name || strcmp(name, "auto") == 0)
        return IST_OK;
    return ist_device_get_for_rank(name, isti_team_options(cli_this_rank.team)->local_rank, out);
}

ist_status cli_device(const cli_arguments *arguments, ist_device **out) {
    const char *name = cli_value(arguments, &cli_device_option);
    if (is_list(name))
        return ist_fail(IST_INVALID_ARGUMENT, "this command works on one device, not on '%s'", name);
    return find_one(name, out);
}

/* The ranks of a machine are dealt the devices in turn. If they outnumber them, they share. */
static void keep_own_devices(ist_device_list *list) {
    const uint64_t hands = isti_min(isti_max(cli_this_rank.local_ranks, 1), list->count);
    uint32_t kept = 0;
    for (uint64_t k = isti_team_options(cli_this_rank.team)->local_rank % hands; k < list->count; k += hands)
        list->devices[kept++] = list->devices[k];
    list->count = kept;
}

ist_status cli_device_or_list(const cli_arguments *arguments, ist_device **one,
                              const ist_device_list **several) {
    static ist_device_list list;
    const char *names = cli_value(arguments, &cli_device_list_option);
    *several = NULL;
    if (!is_list(names))
        return find_one(names, one);
    IST_TRY(ist_device_list_get(names, &list));
    keep_own_devices(&list);
    *one = list.devices[0];
    *several = list.count > 1 ? &list : NULL;
    return IST_OK;
}

const char *cli_device_names(const ist_device *one, const ist_device_list *several) {
    static char names[IST_DEVICE_LIST_MAX_COUNT * sizeof "opencl:4294967295,"];
    if (!several)
        return ist_device_name(one);
    for (size_t k = 0, length = 0; k < several->count; k++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", k ? "," : "",
                                   ist_device_name(several->devices[k]));
    return names;
}
