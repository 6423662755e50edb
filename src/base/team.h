/* What the ranks of a team tell each other. A null team is one process by itself.
 *
 * Every exchange has the same size and carries a status. So a rank that fails just returns, and its
 * ist_team_agree meets whichever exchange the others have come to. */
#ifndef ISTI_BASE_TEAM_H
#define ISTI_BASE_TEAM_H

#include <isthmus/team.h>

#include "base/internal.h"

#define ISTI_TEAM_NOTE_BYTES 248
#define ISTI_TEAM_TRANSFER_BYTES ((size_t)1 << 20)

ISTI_API const ist_team_options *isti_team_options(const ist_team *team);

/* Rank 0 does what is done only once. */
static inline bool isti_team_is_led_here(const ist_team *team) {
    return isti_team_options(team)->rank == 0;
}

/* Gives every rank the note of each. The team is not null. */
ist_status isti_team_exchange(ist_team *team, const void *note, size_t bytes);

/* A rank's note, until the next exchange. */
const void *isti_team_note(const ist_team *team, uint32_t rank);

/* Each replaces a rank's value with that of the team. */
ISTI_API ist_status isti_team_sum(ist_team *team, uint64_t *value);
ist_status isti_team_least(ist_team *team, uint64_t *value);
ist_status isti_team_most(ist_team *team, uint64_t *value);

/* Makes `first` the lowest of the ranks that have one, or 0 if none has. */
ISTI_API ist_status isti_team_first(ist_team *team, bool has_one, uint64_t *first);

/* Lays the ranks' counts end to end. Each count is then that rank's note. */
ist_status isti_team_line_up(ist_team *team, uint64_t count, uint64_t *before, uint64_t *total);

/* Refuses a file in which the ranks have found different numbers of `things`. */
ISTI_API ist_status isti_team_check_same(ist_team *team, const char *path, uint64_t count,
                                         const char *things);

#endif
