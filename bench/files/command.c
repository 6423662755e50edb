#include "command.h"

#include "report.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[PATH_MAX];

static void remove_folder(void) {
    static const char *const names[] = {MESH_FILE, SEGMENTS_FILE, NPY_RESULTS, CSV_RESULTS};
    for (size_t i = 0; i < ISTI_LENGTH(names); i++)
        unlink(names[i]);
    rmdir(folder);
}

static void end_by_signal(int number) {
    remove_folder();
    signal(number, SIG_DFL);
    raise(number);
}

static void require_call(bool is_done, const char *action) {
    if (!is_done)
        require(ist_fail(IST_IO_ERROR, "cannot %s: %s", action, strerror(errno)));
}

void enter_scratch_folder(const char *parent) {
    char name[] = "bench-files-XXXXXX";
    require_call(chdir(parent) == 0 && mkdtemp(name) && realpath(name, folder) && chdir(folder) == 0,
                 "make a scratch folder");
    atexit(remove_folder);
    const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < ISTI_LENGTH(endings); i++)
        signal(endings[i], end_by_signal);
}

/* A child's peak includes what its parent held at the fork, so this program holds little and starts no GPU.
 */
static pid_t start(query job, int messages) {
    const char *words[] = {COMMAND,
                           "intersect",
                           MESH_FILE,
                           SEGMENTS_FILE,
                           "--mode",
                           job.mode,
                           "--device",
                           job.device,
                           "-o",
                           job.results,
                           job.threads ? "--threads" : NULL,
                           job.threads,
                           NULL};
    pid_t child = fork();
    require_call(child >= 0, "start the command");
    if (child > 0)
        return child;
    dup2(messages, STDERR_FILENO);
    execv(COMMAND, (char *const *)words);
    perror(COMMAND);
    _exit(EXIT_FAILURE);
}

static void check_outcome(query job, int status, const char *messages) {
    char summary[96];
    snprintf(summary, sizeof summary, "%" PRIu64 " segments, %" PRIu64 " with a contact", job.segments,
             job.segments / 2);
    if (status != 0 || !strstr(messages, summary))
        require(ist_fail(IST_BAD_DATA,
                         "the command should report \"%s\", but gave the wait status %d and: %s", summary,
                         status, messages));
}

static double as_seconds(struct timeval time) {
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static cost run_once(query job) {
    int ends[2], status = 0;
    require_call(pipe2(ends, O_CLOEXEC) == 0, "make a pipe");
    double begin = isti_seconds();
    pid_t child = start(job, ends[1]);
    close(ends[1]);
    isti_text messages = {0};
    struct rusage usage = {0};
    require_call(isti_text_read(&messages, ends[0]) && wait4(child, &status, 0, &usage) == child,
                 "wait for the command");
    cost spent = {isti_seconds() - begin, as_seconds(usage.ru_utime) + as_seconds(usage.ru_stime),
                  1024.0 * (double)usage.ru_maxrss};
    check_outcome(job, status, isti_text_string(&messages));
    if (usage.ru_maxrss == 0)
        require(ist_fail(IST_UNAVAILABLE, "this system does not report a process's peak memory"));
    isti_text_release(&messages);
    unlink(job.results);
    return spent;
}

cost run_query(query job, int runs) {
    cost best = {INFINITY, INFINITY};
    for (int run = 0; run < runs; run++) {
        cost spent = run_once(job);
        best =
            (cost){fmin(best.seconds, spent.seconds), fmin(best.processor_seconds, spent.processor_seconds),
                   fmax(best.peak_bytes, spent.peak_bytes)};
    }
    return best;
}
