/* test_checkers TOOL SPEC: runs stray.c under a real checker. All that each run says is shown. */
#include "check.h"

#include <sys/wait.h>
#include <unistd.h>

#ifndef STRAY
#define STRAY NULL
#endif
#ifndef STRAY_ASAN
#define STRAY_ASAN NULL
#endif

enum {
    NOT_FOUND = 127,
    MOST_WORDS = 8
};

typedef struct tool {
    const char *name;
    const char *program, *why_no_program;
    const char *command[MOST_WORDS];
    const char *complaint;
} tool;

static const char *const SANITIZED = "this build has a sanitizer, which does not mix with the tool";

static const tool *chosen;
static const char *spec;
static char output[1 << 16];

/* Gives the exit status. */
static int run(const char *fault) {
    const char *words[MOST_WORDS + 4];
    size_t count = 0;
    for (; chosen->command[count]; count++)
        words[count] = chosen->command[count];
    memcpy(words + count, (const char *[]){chosen->program, spec, fault, NULL}, 4 * sizeof *words);
    FILE *file = tmpfile();
    CHECK(file);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        dup2(fileno(file), STDOUT_FILENO);
        dup2(fileno(file), STDERR_FILENO);
        execvp(words[0], (char **)words);
        _exit(NOT_FOUND);
    }
    int status = 0;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    rewind(file);
    output[fread(output, 1, sizeof output - 1, file)] = '\0';
    fclose(file);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    printf("--- %s, %s, %s: status %d\n%s\n", chosen->name, spec, fault, status, output);
    fflush(stdout);
    return status;
}

/* Every run is made before any is judged, so that one failure shows all of them. */
static void only_the_faults_are_caught(void) {
    int clean_status = run("none");
    if (clean_status == NOT_FOUND && !output[0])
        skip_because("the tool is not on the PATH");
    bool passes_clean_run = clean_status == 0 && strstr(output, "finished");
    bool keeps_counters = !strstr(output, "launches:") || strstr(output, "launches: 17\n");
    bool catches_overrun =
        run("overrun") != 0 && strstr(output, "second") && strstr(output, chosen->complaint);
    bool catches_use_after_free =
        run("after_free") != 0 && strstr(output, "second") && strstr(output, chosen->complaint);
    CHECK(passes_clean_run);
    CHECK(keeps_counters);
    CHECK(catches_overrun);
    CHECK(catches_use_after_free);
}

static void the_setting_turns_it_off(void) {
    setenv("ISTHMUS_CHECKERS", "0", 1);
    CHECK_EQUAL(run("overrun"), 0);
    CHECK(strstr(output, "no checker"));
}

int main(int count, char **arguments) {
    const tool tools[] = {
        {"asan",
         STRAY_ASAN,
         "the compiler lacks AddressSanitizer, or the build has ThreadSanitizer",
         {NULL},
         "use-after-poison"},
        {"valgrind",
         STRAY,
         SANITIZED,
         {"valgrind", "--quiet", "--error-exitcode=9", "--read-inline-info=no"},
         "Invalid write of size 1"},
        {"compute-sanitizer",
         STRAY,
         SANITIZED,
         {"compute-sanitizer", "--error-exitcode=9", "--nvtx=yes", "--report-api-errors=no",
          "--print-limit=3"},
         "Invalid __global__ write of size 1"},
    };
    CHECK_EQUAL(count, 3);
    for (chosen = tools; strcmp(chosen->name, arguments[1]) != 0;)
        CHECK(++chosen < tools + sizeof tools / sizeof *tools);
    spec = arguments[2];
    if (!chosen->program)
        skip_because(chosen->why_no_program);
    unsetenv("ISTHMUS_CHECKERS");
    RUN(only_the_faults_are_caught);
    if (!chosen->command[0])
        RUN(the_setting_turns_it_off);
    chosen = NULL;
}
