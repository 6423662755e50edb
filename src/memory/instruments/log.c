/* A line of text for each call. Each goes out in one write, so threads and processes can share a file. */
#include "base/checked.h"
#include "base/failure.h"
#include "base/file_calls.h"
#include "device/stream.h"
#include "memory/instruments/caller.h"
#include "memory/instruments/instrument.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NEW_FILE_MODE = 0666, /* less the umask */
    LINE_BYTES = 4096,    /* a pipe takes this much in one piece */
    ESCAPE_BYTES = sizeof "\\xff" - 1
};

typedef struct logger {
    ist_resource *self, *upstream;
    ist_log_function *callback;
    void *context;
    int file; /* -1 for none */
    uint64_t start;
    atomic_bool has_lost_a_line;
} logger;

typedef struct call {
    const char *verb;
    uint64_t time;
    const void *block;
    size_t bytes, alignment;
    const ist_stream *stream;
    ist_status status;
} call;

/* How many bytes at the start of `text` make a control character or a line separator, in UTF-8. */
static size_t control_bytes(const unsigned char *text) {
    if (text[0] < ' ' || text[0] == 0x7f)
        return 1;
    if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f)
        return 2;
    return text[0] == 0xe2 && text[1] == 0x80 && (text[2] == 0xa8 || text[2] == 0xa9) ? 3 : 0;
}

/* Cuts the text at `limit`, which must leave room for a key, a character and the quotes. */
static char *put_quoted(char *end, const char *limit, const char *key, const char *text) {
    end += sprintf(end, " %s=\"", key);
    for (const unsigned char *at = (const unsigned char *)text; *at && end < limit;) {
        size_t escaped = control_bytes(at);
        if (*at == '"' || *at == '\\')
            *end++ = '\\';
        if (escaped == 0)
            *end++ = (char)*at++;
        for (; escaped > 0; escaped--)
            end += sprintf(end, "\\x%02x", *at++);
    }
    return stpcpy(end, "\"");
}

/* Leaves room for a line break. */
static size_t compose(const logger *l, const call *c, char line[LINE_BYTES]) {
    const isti_caller *caller = isti_this_caller();
    const char *limit = line + LINE_BYTES - 16 * ESCAPE_BYTES;
    char *end =
        line + sprintf(line, "%s time=%.9f thread=%d stream=%" PRIu64 " block=0x%" PRIxPTR " bytes=%zu",
                       c->verb, 1e-9 * (double)(c->time - l->start), (int)isti_system_thread_id(),
                       c->stream->id, (uintptr_t)c->block, c->bytes);
    if (c->alignment != 0)
        end += sprintf(end, " alignment=%zu", c->alignment);
    if (c->alignment != 0 && caller->label.text[0])
        end = put_quoted(end, limit, "label", caller->label.text);
    end = put_quoted(end, limit, "resource", l->upstream->name);
    if (c->status != IST_OK) {
        end += sprintf(end, " status=%s", ist_status_name(c->status));
        end = put_quoted(end, limit, "error", ist_last_error());
    }
    return (size_t)(end - line);
}

static void write_line(logger *l, char *line, size_t length) {
    line[length++] = '\n';
    if (isti_write_all(l->file >= 0 ? l->file : STDERR_FILENO, line, length) ||
        atomic_exchange(&l->has_lost_a_line, true))
        return;
    ist_fail(IST_IO_ERROR, "%s: cannot write a line: %s", l->self->name, strerror(errno));
    isti_misuse_report();
}

/* Gives the call's own status and message, whatever the callback or the handler do. */
static ist_status record(logger *l, const call *c) {
    isti_failure outcome = {0};
    isti_failure_keep(&outcome, c->status);
    char line[LINE_BYTES];
    size_t length = compose(l, c, line);
    if (l->callback)
        l->callback(l->context, line);
    if (l->file >= 0 || !l->callback)
        write_line(l, line, length);
    return isti_failure_raise(&outcome);
}

/* An allocation is timed at its end and a free at its start, so that no two blocks seem to overlap. */
static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    logger *l = state;
    ist_status status = ist_allocate(l->upstream, bytes, alignment, stream, out);
    const void *block = status == IST_OK ? *out : NULL;
    return record(l, &(call){"allocate", isti_nanoseconds(), block, bytes, alignment, stream, status});
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    logger *l = state;
    call c = {"free", isti_nanoseconds(), block, bytes, .stream = stream};
    c.status = ist_deallocate_upstream(l->upstream, block, bytes, stream);
    return record(l, &c);
}

static void destroy(void *state) {
    logger *l = state;
    if (l->file >= 0)
        close(l->file);
    free(l);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .destroy = destroy,
    .is_transparent = true,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_log_create(given->upstreams[0], given->options, out);
}

const isti_form isti_log_form = {
    "log",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"file", ISTI_OPTION_TEXT, offsetof(ist_log_options, file)}},
};

static ist_status open_file(logger *l, const char *path) {
    l->file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, NEW_FILE_MODE);
    if (l->file < 0)
        return ist_fail(IST_IO_ERROR, "%.500s: cannot open the log: %s", path, strerror(errno));
    return IST_OK;
}

ist_status ist_log_create(ist_resource *upstream, const ist_log_options *options, ist_resource **out) {
    static const ist_log_options defaults;
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_log_options));
    logger *l = isti_new(1, sizeof *l, "a resource");
    if (!l)
        return IST_OUT_OF_MEMORY;
    *l = (logger){NULL, upstream, options->callback, options->context, -1, isti_nanoseconds()};
    IST_TRY(isti_wrapper_create(&isti_log_form, options, &table, l, upstream, &l->self));
    ist_status status = options->file ? open_file(l, options->file) : IST_OK;
    if (status == IST_OK)
        *out = l->self;
    else
        ist_resource_release(l->self);
    return status;
}
