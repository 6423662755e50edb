#include "io/output.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/settings.h"
#include "io/descriptor.h"
#include "io/joint_file.h"
#include "io/tables/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A stream's output needs no scratch file up to this size. */
#define HELD_BYTES ((size_t)1 << 20)

/* Nor does what a rank writes in one round. Only the pages that are used count as memory. */
#define PIECE_BYTES ((size_t)64 << 20)

/* What a rank writes in one round. */
typedef struct piece {
    isti_spool spool;
    uint64_t bytes, offset;
} piece;

/* The bytes so far are those of `draft`, then those of `held`. */
struct isti_output {
    const char *name;
    struct stat target; /* all zeros if there is none yet */
    int stream;         /* -1 if the target is a file to replace */
    isti_replacement replacement;
    int draft; /* -1 until a stream needs one */
    uint64_t drafted_bytes;
    size_t held_bytes;
    char held[HELD_BYTES];

    ist_team *team;
    piece open, put_off; /* of this round, and perhaps of the last */
    uint64_t placed_bytes;
    isti_joint_file joint; /* all zeros for a stream */
    char *parcel;          /* for a stream, the bytes on their way to rank 0 */
};

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* As /dev/stdout is. To replace a file that the shell has opened would undo its `>>`. */
static bool is_standard_output(const struct stat *file) {
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(file, &standard);
}

static ist_status open_target(const char *path, isti_output *output) {
    bool exists = (path ? stat(path, &output->target) : fstat(STDOUT_FILENO, &output->target)) == 0;
    if (!exists && errno != ENOENT)
        return isti_fail_to("write", output->name);
    if (!path || (exists && is_standard_output(&output->target)))
        output->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && !S_ISREG(output->target.st_mode))
        output->stream = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    else
        output->draft = isti_replacement_begin(path, &output->replacement);
    return output->stream >= 0 || output->draft >= 0 ? IST_OK : isti_fail_to("write", output->name);
}

static ist_status join_team(isti_output *output) {
    uint64_t is_stream = output->stream >= 0;
    output->open.spool.buffer_bytes = output->put_off.spool.buffer_bytes = PIECE_BYTES;
    IST_TRY(isti_team_most(output->team, &is_stream));
    if (!is_stream)
        return isti_joint_file_open(output->team, output->name, output->draft, &output->joint);
    output->parcel = isti_new(ISTI_TEAM_TRANSFER_BYTES, 1, "a file's buffer");
    return output->parcel ? IST_OK : IST_OUT_OF_MEMORY;
}

ist_status isti_output_open(const char *path, isti_output **out) {
    return isti_output_open_shared(path, NULL, out);
}

ist_team *isti_output_team(const isti_output *output) {
    return output->team;
}

ist_status isti_output_open_shared(const char *path, ist_team *team, isti_output **out) {
    isti_output *output = isti_new(1, sizeof *output, "a file's buffer");
    if (!output)
        return IST_OUT_OF_MEMORY;
    output->name = path ? path : "standard output";
    output->stream = output->draft = -1;
    output->team = team;
    ist_status status = isti_team_is_led_here(team) ? open_target(path, output) : IST_OK;
    if (status == IST_OK && team)
        status = join_team(output);
    if (status == IST_OK)
        *out = output;
    else
        isti_output_close(output);
    return status;
}

void isti_output_close(isti_output *output) {
    if (!output)
        return;
    if (output->stream >= 0)
        close(output->stream);
    if (output->draft >= 0)
        close(output->draft);
    isti_joint_file_close(&output->joint);
    isti_spool_release(&output->open.spool);
    isti_spool_release(&output->put_off.spool);
    free(output->parcel);
    free(output);
}

ist_status isti_output_check_spares(const isti_output *output, const char *path) {
    struct stat input;
    bool exists = (path ? stat(path, &input) : fstat(STDIN_FILENO, &input)) == 0;
    if (!exists || !S_ISREG(output->target.st_mode) || !is_same_file(&input, &output->target))
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s: the output would overwrite an input (%s)", output->name,
                    path ? path : "standard input");
}

static ist_status fail_to_draft(const isti_output *output) {
    if (output->stream < 0)
        return isti_fail_to("write", output->name);
    return isti_fail_to("hold the output here until it is complete (TMPDIR chooses the folder)",
                        isti_scratch_folder());
}

static ist_status add_to_draft(isti_output *output, const void *bytes, size_t count) {
    if (output->draft < 0)
        output->draft = isti_open_scratch(isti_scratch_folder());
    if (output->draft < 0 || !isti_write_all(output->draft, bytes, count))
        return fail_to_draft(output);
    output->drafted_bytes += count;
    return IST_OK;
}

static ist_status draft_held_bytes(isti_output *output) {
    IST_TRY(add_to_draft(output, output->held, output->held_bytes));
    output->held_bytes = 0;
    return IST_OK;
}

static ist_status append(isti_output *output, const void *bytes, size_t count) {
    if (count > HELD_BYTES - output->held_bytes) {
        IST_TRY(draft_held_bytes(output));
        return add_to_draft(output, bytes, count);
    }
    memcpy(output->held + output->held_bytes, bytes, count);
    output->held_bytes += count;
    return IST_OK;
}

ist_status isti_output_write(isti_output *output, const void *bytes, size_t count) {
    if (!output->team)
        return append(output, bytes, count);
    output->open.bytes += count;
    return isti_spool_write(&output->open.spool, bytes, count);
}

ist_status isti_output_write_once(isti_output *output, const void *bytes, size_t count) {
    return isti_team_is_led_here(output->team) ? isti_output_write(output, bytes, count) : IST_OK;
}

static void clear_piece(piece *part) {
    isti_spool_clear(&part->spool);
    part->bytes = 0;
}

static ist_status place_piece(isti_output *output, piece *part) {
    isti_span bytes = {0};
    for (uint64_t done = 0; done < part->bytes; done += bytes.length) {
        IST_TRY(isti_spool_take(&part->spool, &bytes));
        IST_TRY(isti_joint_file_write(&output->joint, part->offset + done, bytes.text, bytes.length));
    }
    clear_piece(part);
    return IST_OK;
}

/* A rank that fails goes on to the end, since another is waiting for each transfer. */
static ist_status pass_pieces_to_stream(isti_output *output) {
    const ist_team_options *team = isti_team_options(output->team);
    isti_failure failure = {0};
    for (uint32_t from = 0; from < team->size; from++) {
        uint64_t left =
            team->rank == 0 || team->rank == from ? *(const uint64_t *)isti_team_note(output->team, from) : 0;
        for (size_t count = 0; left > 0; left -= count) {
            count = isti_min(left, ISTI_TEAM_TRANSFER_BYTES);
            if (team->rank == from)
                isti_failure_keep(&failure, isti_spool_read(&output->open.spool, output->parcel, count));
            if (from != 0)
                team->transfer(team->context, from, 0, output->parcel, count);
            if (team->rank == 0 && failure.status == IST_OK)
                isti_failure_keep(&failure, append(output, output->parcel, count));
        }
    }
    clear_piece(&output->open);
    return isti_failure_raise(&failure);
}

/* Linux lets one process at a time write to a file. So the even ranks write as a round ends, and the odd ones
 * just before the next does, each while the others compute. */
ist_status isti_output_end_round(isti_output *output) {
    if (!output->team)
        return IST_OK;
    uint64_t before = 0, total = 0;
    IST_TRY(place_piece(output, &output->put_off));
    IST_TRY(isti_spool_rewind(&output->open.spool));
    IST_TRY(isti_team_line_up(output->team, output->open.bytes, &before, &total));
    output->open.offset = output->placed_bytes + before;
    output->placed_bytes += total;
    if (output->parcel)
        return pass_pieces_to_stream(output);
    if (isti_team_options(output->team)->rank % 2 == 0)
        return place_piece(output, &output->open);
    const piece empty = output->put_off;
    output->put_off = output->open;
    output->open = empty;
    return IST_OK;
}

ist_status isti_output_write_watched(isti_output *output, const void *bytes, size_t count,
                                     isti_progress *progress) {
    for (size_t done = 0, some = 0; done < count; done += some) {
        some = isti_progress_portion(progress, count - done);
        IST_TRY(isti_output_write(output, (const char *)bytes + done, some));
        IST_TRY(isti_progress_step(progress, some));
    }
    return IST_OK;
}

ist_status isti_output_rewrite_start(isti_output *output, const void *bytes, size_t count) {
    if (!isti_team_is_led_here(output->team))
        return IST_OK;
    if (output->joint.team)
        return isti_joint_file_write(&output->joint, 0, bytes, count);
    if (output->drafted_bytes == 0)
        memcpy(output->held, bytes, count);
    else if (lseek(output->draft, 0, SEEK_SET) != 0 || !isti_write_all(output->draft, bytes, count) ||
             lseek(output->draft, 0, SEEK_END) < 0)
        return fail_to_draft(output);
    return IST_OK;
}

static bool send_to_stream(const isti_output *output) {
    if (output->draft >= 0 && !isti_copy_whole(output->draft, output->stream))
        return false;
    return isti_write_all(output->stream, output->held, output->held_bytes);
}

/* Where the shell has opened a file, a failure can be taken back. */
static bool send_to_open_file(const isti_output *output) {
    struct stat before;
    if (fstat(output->stream, &before) != 0)
        return false;
    off_t position = lseek(output->stream, 0, SEEK_CUR);
    sigset_t signals = isti_postpone_signals();
    bool is_sent = send_to_stream(output);
    int reason = errno;
    if (!is_sent && ftruncate(output->stream, before.st_size) == 0)
        lseek(output->stream, position, SEEK_SET);
    isti_resume_signals(&signals);
    errno = reason;
    return is_sent;
}

ist_status isti_output_commit(isti_output *output) {
    IST_TRY(isti_output_end_round(output));
    IST_TRY(place_piece(output, &output->put_off));
    if (output->joint.team)
        return isti_joint_file_finish(&output->joint, &output->replacement);
    IST_TRY(ist_team_agree(output->team, IST_OK));
    if (!isti_team_is_led_here(output->team))
        return IST_OK;
    bool is_done = false;
    if (output->stream < 0) {
        IST_TRY(draft_held_bytes(output));
        is_done = isti_replacement_finish(&output->replacement, output->draft);
    } else {
        is_done = S_ISREG(output->target.st_mode) ? send_to_open_file(output) : send_to_stream(output);
    }
    return is_done ? IST_OK : isti_fail_to("write", output->name);
}

/* Streams come first and with signals on, since one may block for ever. */
ist_status isti_output_commit_together(isti_output *const *outputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (outputs[i]->stream < 0)
            IST_TRY(draft_held_bytes(outputs[i]));
    for (size_t i = 0; i < count; i++)
        if (outputs[i]->stream >= 0)
            IST_TRY(isti_output_commit(outputs[i]));
    ist_status status = IST_OK;
    sigset_t signals = isti_postpone_signals();
    for (size_t i = 0; i < count && status == IST_OK; i++)
        if (outputs[i]->stream < 0)
            status = isti_output_commit(outputs[i]);
    isti_resume_signals(&signals);
    return status;
}
