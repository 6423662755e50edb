/* The files that a source might include. NVRTC cannot list them, and asking a compiler would cost as much as
 * the cache saves. So this finds too many, which is safe: it follows every #include and __has_include,
 * in comments and skipped branches too, to every folder that has such a file. */
#include "kernel/compile/request.h"
#include "kernel/compile/tokens.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* What a file includes depends on the folder that it was reached in. */
typedef struct identity {
    uint64_t device, inode, folder_device, folder_inode;
} identity;

typedef struct search {
    const ist_compile_options *options;
    isti_sha256 *hash;
    isti_text identities; /* of the files found */
    isti_text paths;      /* of the same, each with its terminator */
    bool is_complete;
} search;

static size_t place_of(const search *s, const identity *file) {
    size_t offset = 0;
    while (offset < s->identities.length && memcmp(s->identities.bytes + offset, file, sizeof *file) != 0)
        offset += sizeof *file;
    return offset;
}

static void cut_to_folder(char *path) {
    strrchr(path, '/')[1] = '\0';
}

/* Hashes which file the name leads to, if any. */
static void try_folder(search *s, const char *folder, const char *name, int name_length) {
    char path[PATH_MAX];
    struct stat file, parent;
    int length = snprintf(path, sizeof path, "%s/%.*s", folder, name_length, name);
    if (length >= PATH_MAX || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        s->is_complete &= length < PATH_MAX;
        isti_sha256_add_number(s->hash, UINT64_MAX);
        return;
    }
    char home[PATH_MAX];
    cut_to_folder(memcpy(home, path, sizeof path));
    if (stat(home, &parent) != 0)
        parent = file;
    identity found = {file.st_dev, file.st_ino, parent.st_dev, parent.st_ino};
    size_t place = place_of(s, &found);
    isti_sha256_add_number(s->hash, place);
    if (place == s->identities.length) {
        isti_text_add(&s->identities, &found, sizeof found);
        isti_text_add(&s->paths, path, (size_t)length + 1);
    }
}

static void try_name(search *s, const char *home, const char *name, int length) {
    if (*name == '/') {
        try_folder(s, "", name + 1, length - 1);
        return;
    }
    if (home)
        try_folder(s, home, name, length);
    for (size_t i = 0; i < s->options->include_folder_count; i++)
        try_folder(s, s->options->include_folders[i], name, length);
}

/* Joins the lines that end in a backslash, and blanks zero bytes. */
static void join_lines(isti_text *text) {
    char *to = text->bytes;
    for (const char *from = text->bytes, *end = from + text->length; from < end; from++) {
        const char *next = from + 1 + (*from == '\\' ? strspn(from + 1, " \t\r") : 0);
        if (*from == '\\' && *next == '\n')
            from = next;
        else
            *to++ = (char)(*from ? *from : ' ');
    }
    *to = '\0';
}

/* Whether the word at `at` is one that a file's name follows. */
static bool takes_a_file(const char *at, bool is_directive) {
    static const char *const directives[] = {"include", "include_next", "import", "embed"};
    size_t length = (size_t)(isti_skip_word(at) - at);
    for (size_t i = 0; is_directive && i < ISTI_LENGTH(directives); i++)
        if (isti_spells(at, length, directives[i]))
            return true;
    return !is_directive &&
           (isti_spells(at, length, "__has_include") || isti_spells(at, length, "__has_include_next"));
}

/* Tells a directive from most talk of one in a comment. A byte order mark ends in 0xbf. */
static bool begins_line(const char *text, const char *at) {
    while (at > text && strchr(" \t\f\v", at[-1]))
        at--;
    return at == text || strchr("\r\n\xbf", at[-1]) || (at - text >= 2 && at[-2] == '*' && at[-1] == '/');
}

static void scan(search *s, const char *home, const char *text) {
    for (const char *at = text; *at; at++) {
        bool is_directive = *at == '#' || (*at == '%' && at[1] == ':');
        if (!is_directive && *at != '_')
            continue;
        const char *word = is_directive ? isti_skip_space(at + 1 + (*at == '%')) : at;
        if (!takes_a_file(word, is_directive))
            continue;
        const char *name = isti_skip_space(isti_skip_word(word));
        if (!is_directive && *name != '(')
            continue;
        name = is_directive ? name : isti_skip_space(name + 1);
        if (*name == '"' || *name == '<')
            try_name(s, home, name + 1, (int)strcspn(name + 1, *name == '"' ? "\"\n" : ">\n"));
        else if (isti_skip_word(name) != name && (!is_directive || begins_line(text, at)))
            s->is_complete = false;
    }
}

/* Releases the text. */
static ist_status scan_text(search *s, const char *home, isti_text *text) {
    ist_status status = isti_text_check(text, "an included file");
    if (status == IST_OK && text->bytes) {
        join_lines(text);
        scan(s, home, text->bytes);
    }
    isti_text_release(text);
    return status;
}

static ist_status scan_string(search *s, const char *string) {
    isti_text text = {0};
    isti_text_add(&text, string, strlen(string));
    return scan_text(s, NULL, &text);
}

/* The compiler reports a file that cannot be read, if it does need it. */
static ist_status scan_file(search *s, char *path) {
    isti_text text = {0};
    s->is_complete &= isti_text_read(&text, open(path, O_RDONLY | O_CLOEXEC));
    isti_sha256_add_part(s->hash, text.bytes, text.length);
    *strrchr(path, '/') = '\0';
    return scan_text(s, path, &text);
}

/* An object, a library, a plug-in or a profile, or anything that is passed on to another tool. */
static bool may_name_a_file(const char *flag) {
    static const char *const with_files[] = {"-Wl,",          "-Wp,",      "-Wa,",          "-fplugin",
                                             "-fpass-plugin", "-fprofile", "-fauto-profile"};
    for (size_t i = 0; i < ISTI_LENGTH(with_files); i++)
        if (strncmp(flag, with_files[i], strlen(with_files[i])) == 0)
            return true;
    return *flag != '-' || !(strchr("DUOWfgmpw", flag[1]) || strncmp(flag, "-std=", strlen("-std=")) == 0);
}

static ist_status scan_all(search *s, const isti_request *request) {
    IST_TRY(scan_string(s, isti_text_string(&request->substitutions)));
    IST_TRY(scan_string(s, request->source));
    for (size_t i = 0; i < s->options->header_count; i++)
        IST_TRY(scan_string(s, s->options->headers[i].text));
    for (size_t offset = 0; offset < s->paths.length;) {
        char path[PATH_MAX];
        offset += (size_t)snprintf(path, sizeof path, "%s", s->paths.bytes + offset) + 1;
        IST_TRY(scan_file(s, path));
        IST_TRY(isti_text_check(&s->identities, "the list of included files"));
    }
    return isti_text_check(&s->paths, "the list of included files");
}

ist_status isti_includes_hash(const isti_request *request, isti_sha256 *hash, bool *is_complete) {
    search s = {.options = &request->options, .hash = hash, .is_complete = true};
    ist_status status = scan_all(&s, request);
    *is_complete = s.is_complete;
    for (size_t i = 0; !request->target.architecture && i < s.options->host_flag_count; i++)
        *is_complete &= !may_name_a_file(s.options->host_flags[i]);
    isti_text_release(&s.identities);
    isti_text_release(&s.paths);
    return status;
}
