#include "rank.h"

#include "device_option.h"

#include "base/sha256.h"
#include "base/team.h"

#include <inttypes.h>
#include <string.h>

cli_rank cli_this_rank;

/* The inputs' paths may differ too, for copies on the nodes' own disks. */
static isti_digest digest_of(const cli_arguments *arguments) {
    isti_sha256 hash = isti_sha256_begin();
    isti_sha256_add_text(&hash, arguments->command->name);
    for (size_t i = 0; i < CLI_MAX_OPTIONS; i++) {
        const cli_option *option = arguments->command->options[i];
        if (!arguments->values[i] || option == &cli_device_list_option || option == &cli_threads_option)
            continue;
        isti_sha256_add_number(&hash, i);
        isti_sha256_add_text(&hash, arguments->values[i]);
    }
    return isti_sha256_end(hash);
}

ist_status cli_rank_check_job(const cli_arguments *arguments) {
    ist_team *team = cli_this_rank.team;
    if (!team)
        return IST_OK;
    if (!arguments->command->can_be_shared)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "ranks can share only intersect and inside; run %s as one process",
                        arguments->command->name);
    const isti_digest mine = digest_of(arguments);
    IST_TRY(isti_team_exchange(team, &mine, sizeof mine));
    for (uint32_t rank = 1; rank < isti_team_options(team)->size; rank++)
        if (memcmp(isti_team_note(team, rank), isti_team_note(team, 0), sizeof mine) != 0)
            return ist_fail(IST_INVALID_ARGUMENT,
                            "rank %" PRIu32
                            " has other options than rank 0; only --device and --threads may differ",
                            rank);
    return IST_OK;
}
