#include "base/team.h"

#include "base/checked.h"
#include "base/failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct envelope {
    uint32_t status, bytes;
    uint64_t note[ISTI_TEAM_NOTE_BYTES / sizeof(uint64_t)];
} envelope;

struct ist_team {
    ist_team_options options;
    isti_failure failure;
    envelope *envelopes;
    char (*messages)[ISTI_MESSAGE_BYTES];
};

ist_status ist_team_create(const ist_team_options *options, ist_team **out) {
    ISTI_REQUIRE(options);
    ISTI_REQUIRE(options->all_gather);
    ISTI_REQUIRE(options->transfer);
    ISTI_REQUIRE(out);
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_team_options));
    if (options->rank >= options->size)
        return ist_fail(IST_INVALID_ARGUMENT, "a team of %" PRIu32 " has no rank %" PRIu32, options->size,
                        options->rank);
    ist_team *team = isti_new(1, sizeof *team, "a team");
    if (!team)
        return IST_OUT_OF_MEMORY;
    team->options = *options;
    team->envelopes = isti_new(options->size, sizeof *team->envelopes, "a team");
    team->messages = isti_new(options->size, sizeof *team->messages, "a team");
    if (!team->envelopes || !team->messages) {
        ist_team_release(team);
        return IST_OUT_OF_MEMORY;
    }
    *out = team;
    return IST_OK;
}

void ist_team_release(ist_team *team) {
    if (!team)
        return;
    free(team->envelopes);
    free(team->messages);
    free(team);
}

const ist_team_options *isti_team_options(const ist_team *team) {
    static const ist_team_options alone = {.size = 1, .is_on_one_node = true};
    return team ? &team->options : &alone;
}

/* Bad data is the file's fault, whichever rank came upon it. Rank 0 fails as a single process would. */
static ist_status adopt_failure(ist_team *team, uint32_t rank) {
    char message[ISTI_MESSAGE_BYTES] = "";
    snprintf(message, sizeof message, "%s", ist_last_error());
    team->options.all_gather(team->options.context, message, sizeof message, team->messages);
    ist_status status = (ist_status)team->envelopes[rank].status;
    if (rank == 0 || status == IST_BAD_DATA)
        return ist_fail(status, "%s", team->messages[rank]);
    return ist_fail(status, "rank %" PRIu32 ": %s", rank, team->messages[rank]);
}

static ist_status check_envelopes(ist_team *team) {
    for (uint32_t rank = 0; rank < team->options.size; rank++)
        if (team->envelopes[rank].status != IST_OK)
            return adopt_failure(team, rank);
    for (uint32_t rank = 1; rank < team->options.size; rank++)
        if (team->envelopes[rank].bytes != team->envelopes[0].bytes)
            return ist_fail(IST_INVALID_ARGUMENT, "rank %" PRIu32 " was given another job than rank 0", rank);
    return IST_OK;
}

static ist_status post(ist_team *team, const envelope *mine) {
    if (team->failure.status == IST_OK) {
        team->options.all_gather(team->options.context, mine, sizeof *mine, team->envelopes);
        isti_failure_keep(&team->failure, check_envelopes(team));
    }
    return isti_failure_raise(&team->failure);
}

ist_status ist_team_agree(ist_team *team, ist_status status) {
    return team ? post(team, &(envelope){status}) : status;
}

ist_status isti_team_exchange(ist_team *team, const void *note, size_t bytes) {
    envelope mine = {IST_OK, (uint32_t)bytes};
    memcpy(mine.note, note, bytes);
    return post(team, &mine);
}

const void *isti_team_note(const ist_team *team, uint32_t rank) {
    return team->envelopes[rank].note;
}

static uint64_t add(uint64_t a, uint64_t b) {
    return a + b;
}

static ist_status reduce(ist_team *team, uint64_t (*combine)(uint64_t, uint64_t), uint64_t *value) {
    if (!team)
        return IST_OK;
    IST_TRY(isti_team_exchange(team, value, sizeof *value));
    *value = team->envelopes[0].note[0];
    for (uint32_t rank = 1; rank < team->options.size; rank++)
        *value = combine(*value, team->envelopes[rank].note[0]);
    return IST_OK;
}

ist_status isti_team_sum(ist_team *team, uint64_t *value) {
    return reduce(team, add, value);
}

ist_status isti_team_least(ist_team *team, uint64_t *value) {
    return reduce(team, isti_min, value);
}

ist_status isti_team_most(ist_team *team, uint64_t *value) {
    return reduce(team, isti_max, value);
}

ist_status isti_team_first(ist_team *team, bool has_one, uint64_t *first) {
    uint64_t least = has_one ? *first : UINT64_MAX;
    IST_TRY(isti_team_least(team, &least));
    *first = least == UINT64_MAX ? 0 : least;
    return IST_OK;
}

ist_status isti_team_line_up(ist_team *team, uint64_t count, uint64_t *before, uint64_t *total) {
    *before = 0;
    *total = count;
    IST_TRY(isti_team_sum(team, total));
    for (uint32_t rank = 0; team && rank < team->options.rank; rank++)
        *before += team->envelopes[rank].note[0];
    return IST_OK;
}

ist_status isti_team_check_same(ist_team *team, const char *path, uint64_t count, const char *things) {
    if (!team)
        return IST_OK;
    IST_TRY(isti_team_exchange(team, &count, sizeof count));
    const envelope *found = team->envelopes;
    for (uint32_t rank = 1; rank < team->options.size; rank++)
        if (found[rank].note[0] != found[0].note[0])
            return ist_fail(IST_BAD_DATA,
                            "%s: rank 0 finds %" PRIu64 " %s, but rank %" PRIu32 " finds %" PRIu64
                            "; every rank must see the same file",
                            path, found[0].note[0], things, rank, found[rank].note[0]);
    return IST_OK;
}
