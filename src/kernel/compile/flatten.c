/* A file with a guard is left out where an earlier copy is sure to have been read: in the same branch of a
 * condition, or in one around it. Elsewhere it is copied again, and its guard does the rest. */
#include "kernel/compile/flatten.h"

#include "base/checked.h"
#include "base/sha256.h"
#include "kernel/compile/headers.h"
#include "kernel/compile/tokens.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_INCLUDE_DEPTH 200
#define MAX_CONDITION_DEPTH 256
#define MAX_FLAT_BYTES ((size_t)64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct flattening {
    const isti_sources *sources;
    isti_text *out;
    isti_text settled; /* the names of the files that need no further copy, each with its terminator */
    isti_text macros;  /* the name and then the text of each definition that could name a file, likewise */
} flattening;

/* How far a file has shown itself to lie within one #ifndef. */
typedef enum guard_state {
    MAY_BEGIN,
    BEGUN,
    INSIDE,
    ENDED,
    UNGUARDED
} guard_state;

typedef struct file {
    const struct file *includer;
    int depth;
    char name[PATH_MAX]; /* it begins with a slash if the file is on disk */
    const char *text;
    isti_text from_disk;
    size_t line;
    guard_state guard;
    const char *guard_macro;
    bool is_once;      /* it has had a #pragma once */
    bool is_reentered; /* from within its own guard, so the compiler will skip that part */
    size_t open_conditions;
    size_t settled_before[MAX_CONDITION_DEPTH];
} file;

static bool is_word(const char *at, const char *word) {
    return isti_spells(at, (size_t)(isti_skip_word(at) - at), word);
}

static const char *skip_literal(const char *at) {
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n')
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + 1 : at + 1;
}

/* Passes the newline that is neither escaped nor in a comment. */
static const char *skip_line(const char *at) {
    for (bool is_comment = false; *at && *at != '\n';) {
        const char *next = at + 1;
        if (*at == '\\' && next[strspn(next, " \t\r")] == '\n')
            next = strchr(next, '\n') + 1;
        else if (!is_comment && (*at == '"' || *at == '\''))
            next = skip_literal(at);
        else if (!is_comment && isti_skip_space(at) > at)
            next = isti_skip_space(at);
        else
            is_comment |= strncmp(at, "//", 2) == 0;
        at = next;
    }
    return at + (*at == '\n');
}

static bool is_blank(const char *first) {
    return strchr("\r\n", *first) || strncmp(first, "//", 2) == 0;
}

/* Takes each `.` and `..` out of a relative path. One that would leave the files becomes empty. */
static void normalize(char *path) {
    char *to = path;
    for (const char *from = path; *from; from += *from == '/') {
        size_t length = strcspn(from, "/");
        if (isti_spells(from, length, "..")) {
            if (to == path)
                break;
            for (to--; to > path && *to != '/';)
                to--;
        } else if (length && !isti_spells(from, length, ".")) {
            if (to > path)
                *to++ = '/';
            to = (char *)memmove(to, from, length) + length;
        }
        from += length;
    }
    *to = '\0';
}

static const char *find_in_memory(const isti_sources *sources, const char *name) {
    static const char public_folder[] = "include/";
    for (const ist_header *own = isti_headers; own->name; own++)
        if (strncmp(own->name, public_folder, strlen(public_folder)) == 0 &&
            strcmp(own->name + strlen(public_folder), name) == 0)
            return own->text;
    for (size_t i = 0; i < sources->file_count; i++)
        if (strcmp(sources->files[i].name, name) == 0)
            return sources->files[i].text;
    return NULL;
}

static bool find_on_disk(const char *path, file *found) {
    struct stat status;
    return realpath(path, found->name) && stat(found->name, &status) == 0 && S_ISREG(status.st_mode);
}

/* `home` is the start of a file's name, up to and with its last slash. */
static bool find_from(const flattening *f, const char *home, int home_length, const char *name, file *found) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", *name == '/' ? 0 : home_length, home, name) >= PATH_MAX)
        return false;
    if (*path == '/')
        return find_on_disk(path, found);
    normalize(memcpy(found->name, path, sizeof path));
    found->text = find_in_memory(f->sources, found->name);
    return found->text != NULL;
}

static bool find(const flattening *f, const char *name, bool is_quoted, file *found) {
    const char *home = found->includer->name, *slash = strrchr(home, '/');
    if ((is_quoted && slash && find_from(f, home, (int)(slash + 1 - home), name, found)) ||
        find_from(f, "", 0, name, found))
        return true;
    for (size_t i = 0; i < f->sources->folder_count; i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", f->sources->folders[i], name) < PATH_MAX &&
            find_on_disk(path, found))
            return true;
    }
    return false;
}

static bool needs_copy(const flattening *f, file *wanted) {
    for (const file *open = wanted->includer; open; open = open->includer) {
        bool is_same = strcmp(open->name, wanted->name) == 0;
        if (is_same && open->is_once)
            return false;
        wanted->is_reentered |= is_same && open->guard == INSIDE;
    }
    for (size_t at = 0; at < f->settled.length; at += strlen(f->settled.bytes + at) + 1)
        if (strcmp(f->settled.bytes + at, wanted->name) == 0)
            return false;
    return true;
}

/* The prelude has all that kernels may use of these, and drivers have no C library. */
static bool is_in_prelude(const char *name) {
    return strcmp(name, "stdint.h") == 0 || strcmp(name, "stddef.h") == 0 || strcmp(name, "stdbool.h") == 0;
}

static ist_status copy_file(flattening *f, file *current);

static ist_status include(flattening *f, const file *includer, const char *operand, bool *is_replaced) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(operand + 1, "\">\n"), operand + 1);
    *is_replaced = is_in_prelude(name) || (includer->is_reentered && includer->guard == INSIDE);
    if (*is_replaced)
        return IST_OK;
    if (includer->depth == MAX_INCLUDE_DEPTH)
        return ist_fail(IST_OVER_LIMIT, "%.256s:%zu: includes are nested more than %d deep", includer->name,
                        includer->line, MAX_INCLUDE_DEPTH);
    file *found = isti_new(1, sizeof *found, "an included file");
    if (!found)
        return IST_OUT_OF_MEMORY;
    found->includer = includer;
    found->depth = includer->depth + 1;
    *is_replaced = find(f, name, *operand == '"', found);
    bool is_needed = *is_replaced && needs_copy(f, found);
    if (is_needed && !found->text) {
        *is_replaced = isti_text_read(&found->from_disk, open(found->name, O_RDONLY | O_CLOEXEC));
        found->text = isti_text_string(&found->from_disk);
    }
    ist_status status = is_needed && *is_replaced ? copy_file(f, found) : IST_OK;
    isti_text_release(&found->from_disk);
    free(found);
    return status;
}

static bool is_file_name(const char *operand) {
    return *operand == '"' || *operand == '<';
}

static void note_macro(flattening *f, const char *name) {
    const char *end = isti_skip_word(name), *text = isti_skip_space(end);
    if (is_file_name(text))
        isti_text_print(&f->macros, "%.*s%c%.*s%c", (int)(end - name), name, 0, (int)strcspn(text, "\n"),
                        text, 0);
}

/* A macro that has named only one file names it here too, whichever conditions hold, or the source is wrong.
 */
static const char *expand(const flattening *f, const char *operand) {
    const char *found = NULL;
    size_t length = (size_t)(isti_skip_word(operand) - operand);
    for (size_t at = 0; at < f->macros.length;) {
        const char *name = f->macros.bytes + at, *text = name + strlen(name) + 1;
        if (strlen(name) == length && memcmp(name, operand, length) == 0) {
            if (found && strcmp(found, text) != 0)
                return operand;
            found = text;
        }
        at += strlen(name) + strlen(text) + 2;
    }
    return found ? found : operand;
}

static bool ends_branch(const char *word) {
    return is_word(word, "endif") || is_word(word, "else") || strncmp(word, "elif", strlen("elif")) == 0;
}

/* For each line that is not blank. `word` is the directive's, or empty. */
static void follow_guard(file *current, const char *word, const char *operand) {
    size_t length = (size_t)(isti_skip_word(operand) - operand);
    if (current->guard == MAY_BEGIN && is_word(word, "ifndef")) {
        current->guard = BEGUN;
        current->guard_macro = operand;
    } else if (current->guard == BEGUN && is_word(word, "define") &&
               isti_skip_word(current->guard_macro) == current->guard_macro + length &&
               memcmp(current->guard_macro, operand, length) == 0) {
        current->guard = INSIDE;
    } else if (current->guard != INSIDE) {
        current->guard = UNGUARDED;
    } else if (current->open_conditions == 1 && ends_branch(word)) {
        current->guard = is_word(word, "endif") ? ENDED : UNGUARDED;
    }
}

static ist_status follow_condition(flattening *f, file *current, const char *word) {
    if (is_word(word, "if") || is_word(word, "ifdef") || is_word(word, "ifndef")) {
        if (current->open_conditions == MAX_CONDITION_DEPTH)
            return ist_fail(IST_OVER_LIMIT, "%.256s:%zu: conditions are nested more than %d deep",
                            current->name, current->line, MAX_CONDITION_DEPTH);
        current->settled_before[current->open_conditions++] = f->settled.length;
    } else if (current->open_conditions && ends_branch(word)) {
        if (current->guard != ENDED)
            isti_text_cut(&f->settled, current->settled_before[current->open_conditions - 1]);
        current->open_conditions -= is_word(word, "endif");
    }
    return IST_OK;
}

/* In one text, the pragma would speak for every file. */
static void begin_once(flattening *f, file *current) {
    isti_sha256 hash = isti_sha256_begin();
    isti_sha256_add_text(&hash, current->name);
    isti_digest digest = isti_sha256_end(hash);
    char key[ISTI_DIGEST_TEXT_BYTES];
    isti_digest_print(&digest, key);
    if (!current->is_once)
        isti_text_print(f->out, "#ifndef ISTI_ONCE_%s\n#define ISTI_ONCE_%s\n", key, key);
    current->is_once = true;
}

static void mark_line(flattening *f, const file *current) {
    isti_text_print(f->out, "#line %zu \"%.*s\"\n", current->line, (int)strcspn(current->name, "\"\\\n"),
                    current->name);
}

static ist_status copy_line(flattening *f, file *current, const char *begin, const char *end) {
    const char *first = isti_skip_space(begin), *word = *first == '#' ? isti_skip_space(first + 1) : "";
    const char *operand = isti_skip_space(isti_skip_word(word));
    bool had_ended = current->guard == ENDED, is_replaced = false;
    if (!is_blank(first))
        follow_guard(current, word, operand);
    if (had_ended && current->guard == UNGUARDED)
        isti_text_cut(&f->settled, current->settled_before[0]);
    IST_TRY(follow_condition(f, current, word));
    if (is_word(word, "include") && is_file_name(expand(f, operand))) {
        IST_TRY(include(f, current, expand(f, operand), &is_replaced));
    } else if (is_word(word, "define")) {
        note_macro(f, operand);
        IST_TRY(isti_text_check(&f->macros, "the list of macros"));
    } else if (is_word(word, "pragma") && is_word(operand, "once")) {
        is_replaced = true;
        if (current->open_conditions == 0)
            begin_once(f, current);
    }
    if (!is_replaced) {
        isti_text_add(f->out, begin, (size_t)(end - begin));
        isti_text_add(f->out, "\n", end[-1] != '\n');
    }
    for (const char *at = begin; at < end; at++)
        current->line += *at == '\n';
    /* A mark within a branch may have been skipped. */
    if (is_replaced || ends_branch(word))
        mark_line(f, current);
    return IST_OK;
}

static ist_status copy_file(flattening *f, file *current) {
    if (f->out->length > MAX_FLAT_BYTES)
        return ist_fail(IST_OVER_LIMIT, "with all that it includes, the source passes %zu MiB",
                        MAX_FLAT_BYTES >> 20);
    const char *at = current->text;
    at += strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    current->line = 1;
    mark_line(f, current);
    for (const char *end = NULL; *at; at = end) {
        end = skip_line(at);
        IST_TRY(copy_line(f, current, at, end));
    }
    if (current->is_once)
        isti_text_print(f->out, "#endif\n");
    if (current->is_once || current->guard == ENDED)
        isti_text_add(&f->settled, current->name, strlen(current->name) + 1);
    IST_TRY(isti_text_check(&f->settled, "the list of included files"));
    return isti_text_check(f->out, "a kernel's source");
}

ist_status isti_flatten(const isti_sources *sources, isti_text *out) {
    flattening f = {sources, out};
    file root = {.text = sources->files[0].text};
    snprintf(root.name, sizeof root.name, "%s", sources->files[0].name);
    ist_status status = copy_file(&f, &root);
    isti_text_release(&f.settled);
    isti_text_release(&f.macros);
    return status;
}
