#include "kernel/compile/workspace.h"

#include "base/settings.h"
#include "kernel/compile/headers.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FOLDERS 8

ist_status isti_workspace_create(char workspace[ISTI_WORKSPACE_BYTES]) {
    char folder[PATH_MAX];
    if (realpath(isti_scratch_folder(), folder)) {
        errno = ENAMETOOLONG;
        if (snprintf(workspace, ISTI_WORKSPACE_BYTES, "%s/isthmus-XXXXXX", folder) < ISTI_WORKSPACE_BYTES &&
            mkdtemp(workspace))
            return IST_OK;
    }
    return ist_fail(IST_IO_ERROR, "cannot make a folder in %.256s, which TMPDIR chooses: %s",
                    isti_scratch_folder(), strerror(errno));
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void isti_workspace_remove(const char *workspace) {
    nftw(workspace, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool isti_make_folders(const char *path) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    char *slash = strrchr(folder, '/');
    if (!slash || slash == folder)
        return true;
    *slash = '\0';
    if (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST)
        return true;
    return errno == ENOENT && isti_make_folders(folder) && (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST);
}

bool isti_write_and_close(int descriptor, const isti_text *text) {
    if (descriptor < 0)
        return false;
    FILE *file = fdopen(descriptor, "w");
    if (!file) {
        close(descriptor);
        return false;
    }
    bool is_written = fwrite(isti_text_string(text), 1, text->length, file) == text->length;
    return fclose(file) == 0 && is_written;
}

ist_status isti_workspace_write(const char *workspace, const char *name, const isti_text *text) {
    IST_TRY(isti_text_check(text, name));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", workspace, name);
    if (isti_make_folders(path) &&
        isti_write_and_close(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU), text))
        return IST_OK;
    return ist_fail(IST_IO_ERROR, "cannot write %.512s (TMPDIR chooses the folder): %s", path,
                    strerror(errno));
}

ist_status isti_workspace_read(const char *workspace, const char *name, isti_text *out) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", workspace, name);
    if (isti_text_read(out, open(path, O_RDONLY | O_CLOEXEC)))
        return IST_OK;
    IST_TRY(isti_text_check(out, name));
    return ist_fail(IST_IO_ERROR, "cannot read %.512s: %s", path, strerror(errno));
}

/* NVRTC has no other way to keep the workspace out of __FILE__ and of its line tables than #line. */
static ist_status write_header(const char *workspace, const char *folder, ist_header header,
                               bool is_for_nvrtc) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char name[PATH_MAX - ISTI_WORKSPACE_BYTES];
    snprintf(name, sizeof name, "%s%s", folder, header.name);
    isti_text text = {0};
    if (is_for_nvrtc)
        isti_text_print(&text, "#line 1 \"%s\"\n", strchr(name, '/') + 1);
    if (strncmp(header.text, byte_order_mark, strlen(byte_order_mark)) == 0)
        header.text += strlen(byte_order_mark);
    isti_text_add(&text, header.text, strlen(header.text));
    ist_status status = isti_workspace_write(workspace, name, &text);
    isti_text_release(&text);
    return status;
}

ist_status isti_workspace_fill(const char *workspace, const isti_request *request) {
    const ist_compile_options *options = &request->options;
    bool is_for_nvrtc = request->target.architecture != 0;
    for (const ist_header *own = isti_headers; own->name; own++)
        IST_TRY(write_header(workspace, "", *own, is_for_nvrtc));
    for (size_t i = 0; i < options->header_count; i++)
        IST_TRY(write_header(workspace, "source/", options->headers[i], is_for_nvrtc));
    return write_header(workspace, "source/", (ist_header){options->name, request->source}, is_for_nvrtc);
}

void isti_workspace_hide(const char *workspace, isti_text *log) {
    static const char *const folders[] = {"/source/", "/include/", "/"};
    if (!log->bytes)
        return;
    size_t length = strlen(workspace);
    char *to = log->bytes;
    for (const char *from = log->bytes; *from;) {
        if (strncmp(from, workspace, length) != 0) {
            *to++ = *from++;
            continue;
        }
        from += length;
        for (size_t i = 0; i < ISTI_LENGTH(folders); i++)
            if (strncmp(from, folders[i], strlen(folders[i])) == 0) {
                from += strlen(folders[i]);
                break;
            }
    }
    *to = '\0';
    log->length = (size_t)(to - log->bytes);
}

void isti_command_join(isti_command *command, const char *first, const char *second, const char *third) {
    isti_text_print(&command->strings, "%s%s%s%c", first, second, third, '\0');
    command->count++;
}

void isti_command_add(isti_command *command, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        isti_command_join(command, strings[i], "", "");
}

void isti_command_add_folders(isti_command *command, const char *workspace,
                              const ist_compile_options *options) {
    isti_command_join(command, "-I", workspace, "/include");
    isti_command_join(command, "-I", workspace, "/source");
    /* To gcc, a leading "-" or "=" means something else. */
    for (size_t i = 0; i < options->include_folder_count; i++)
        isti_command_join(command, strchr("-=", *options->include_folders[i]) ? "-I./" : "-I",
                          options->include_folders[i], "");
}

ist_status isti_command_finish(isti_command *command, char ***out) {
    IST_TRY(isti_text_check(&command->strings, "a compiler's arguments"));
    char *string = command->strings.bytes, *none = NULL;
    for (size_t i = 0; i < command->count; i++, string += strlen(string) + 1)
        isti_text_add(&command->pointers, &string, sizeof string);
    isti_text_add(&command->pointers, &none, sizeof none);
    *out = (char **)(void *)command->pointers.bytes;
    return isti_text_check(&command->pointers, "a compiler's arguments");
}

void isti_command_release(isti_command *command) {
    isti_text_release(&command->strings);
    isti_text_release(&command->pointers);
}
