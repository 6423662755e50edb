/* Writes a file that appears whole or not at all.
 *
 * Until the commit, the bytes are in memory or in a file with no name, so nothing is left behind however the
 * process ends. A regular file is then replaced in one step. A stream (standard output, a pipe or a device)
 * receives nothing before the commit, and may be cut short only during it.
 *
 * A team writes an output in rounds. What its ranks write in one round is placed in order of rank: by each of
 * them in a regular file, and through rank 0 in a stream. */
#ifndef ISTI_IO_OUTPUT_H
#define ISTI_IO_OUTPUT_H

#include "base/progress.h"
#include "base/team.h"

typedef struct isti_output isti_output;

/* A null path is standard output. A symbolic link is followed. The path must outlive the output. */
ISTI_API ist_status isti_output_open(const char *path, isti_output **out);

/* Collective, as the commit then is. A stream is rank 0's. The team may be null. */
ISTI_API ist_status isti_output_open_shared(const char *path, ist_team *team, isti_output **out);

ist_team *isti_output_team(const isti_output *output);

/* Collective. Without a team it does nothing. */
ist_status isti_output_end_round(isti_output *output);

/* Writes what the file has only once, such as a header, at the start of a round. Only rank 0's bytes count.
 */
ist_status isti_output_write_once(isti_output *output, const void *bytes, size_t count);

/* Discards whatever was not committed. Null is ignored. */
ISTI_API void isti_output_close(isti_output *output);

/* Refuses an output that is the same file as the input at `path`, or as standard input for null. */
ISTI_API ist_status isti_output_check_spares(const isti_output *output, const char *path);

ISTI_API ist_status isti_output_write(isti_output *output, const void *bytes, size_t count);

/* The same, adding the bytes to a progress on the way. */
ist_status isti_output_write_watched(isti_output *output, const void *bytes, size_t count,
                                     isti_progress *progress);

/* Replaces the first `count` bytes, which were given in one write. With a team they are rank 0's, and their
 * round has ended. */
ist_status isti_output_rewrite_start(isti_output *output, const void *bytes, size_t count);

/* Only the close may follow. While a regular file is being changed, signals to this thread wait. */
ISTI_API ist_status isti_output_commit(isti_output *output);

/* Commits files that belong together. None is replaced until all are written, and signals wait for the last.
 */
ISTI_API ist_status isti_output_commit_together(isti_output *const *outputs, size_t count);

#endif
