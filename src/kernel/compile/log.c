#include "kernel/compile/log.h"

#include <isthmus/compile.h>

#include "base/checked.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These leave room in a message for the source's name and for the last words. */
#define SUMMARY_BYTES 680
#define LINE_BYTES 400

static pthread_key_t log_key;
static bool has_key;

static void create_key(void) {
    has_key = pthread_key_create(&log_key, free) == 0;
}

static char *own_log(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    return has_key ? pthread_getspecific(log_key) : NULL;
}

const char *ist_compile_log(void) {
    const char *log = own_log();
    return log ? log : "";
}

void isti_log_set(const char *log) {
    char *old = own_log(), *copy = *log ? strdup(log) : NULL;
    free(has_key && pthread_setspecific(log_key, copy) == 0 ? old : copy);
}

static bool has(const char *line, size_t length, const char *words) {
    return memmem(line, length, words, strlen(words)) != NULL;
}

/* Lines that quote the source are indented. A warning may quote any words, so the first mark counts. */
static bool is_error(const char *line, size_t length) {
    static const char *const errors[] = {"error: ", "error #",
                                         "error   : ", "fatal   : ", "undefined reference"};
    static const char *const others[] = {": warning", ": note"};
    for (size_t i = 0; i < ISTI_LENGTH(others); i++) {
        const char *mark = memmem(line, length, others[i], strlen(others[i]));
        length = mark ? (size_t)(mark - line) : length;
    }
    for (size_t i = 0; *line != ' ' && i < ISTI_LENGTH(errors); i++)
        if (has(line, length, errors[i]))
            return true;
    return false;
}

/* gcc puts an error where a macro was defined, and the user's line in a note. */
static bool is_users_place(const char *line, size_t length) {
    return has(line, length, "note: in expansion of macro") &&
           strncmp(line, "isthmus/", strlen("isthmus/")) != 0;
}

static bool is_cut(char summary[SUMMARY_BYTES], const char *log) {
    size_t used = 0;
    bool follows_error = false;
    for (const char *line = log; *line;) {
        size_t length = strcspn(line, "\n"), shown = isti_min(length, LINE_BYTES);
        bool is_new = is_error(line, length);
        follows_error = is_new || (follows_error && !has(line, length, ": warning: "));
        if (is_new || (follows_error && is_users_place(line, length))) {
            if (used + shown + sizeof "; " > SUMMARY_BYTES)
                return true;
            used += (size_t)snprintf(summary + used, SUMMARY_BYTES - used, "%s%.*s", used ? "; " : "",
                                     (int)shown, line);
        }
        line += length + (line[length] != '\0');
    }
    return false;
}

ist_status isti_log_fail(ist_status status, const char *log) {
    char summary[SUMMARY_BYTES] = "";
    const char *rest = is_cut(summary, log) ? "; ist_compile_log() has more" : "";
    if (*summary)
        return ist_fail(status, "%s%s", summary, rest);
    return ist_fail(status, "%s%s%.*s", ist_last_error(), *log ? ": " : "",
                    (int)isti_min(strcspn(log, "\n"), LINE_BYTES), log);
}
