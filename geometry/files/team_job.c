#include "files/team_job.h"

#include "base/settings.h"
#include "base/team.h"

#include <isthmus/kernel.h>

#include <sys/stat.h>

ist_status isti_team_check_input(const ist_team *team, const char *path) {
    struct stat file;
    if (!team || (path && (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode))))
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT,
                    "%s: ranks cannot share a pipe or a device; save it as a file that each of them can read",
                    path ? path : "standard input");
}

ist_status isti_team_choose_device(const ist_team *team, ist_device **device) {
    if (!team || *device)
        return IST_OK;
    IST_TRY(ist_device_get_for_rank("auto", isti_team_options(team)->local_rank, device));
    if (!isti_preset_device() && ist_device_probe(*device) != IST_OK)
        *device = ist_device_cpu();
    return IST_OK;
}
