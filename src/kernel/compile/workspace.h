/* A private folder for one compilation. Both compilers read files, so that #include means the same to both:
 *
 *     include/   the library's public headers
 *     nvrtc/     those that only NVRTC sees
 *     source/    the request's source and headers */
#ifndef ISTI_KERNEL_COMPILE_WORKSPACE_H
#define ISTI_KERNEL_COMPILE_WORKSPACE_H

#include "kernel/compile/request.h"

/* Leaves room in a path for any name below it. */
#define ISTI_WORKSPACE_BYTES (PATH_MAX - 512)

/* Makes an empty one. */
ist_status isti_workspace_create(char workspace[ISTI_WORKSPACE_BYTES]);
void isti_workspace_remove(const char *workspace);

ist_status isti_workspace_fill(const char *workspace, const isti_request *request);
ist_status isti_workspace_write(const char *workspace, const char *name, const isti_text *text);
ist_status isti_workspace_read(const char *workspace, const char *name, isti_text *out);

/* Takes the workspace out of the names in a log. */
void isti_workspace_hide(const char *workspace, isti_text *log);

/* Makes the folders up to the last slash, for their owner only. It fails as mkdir does, with errno. */
bool isti_make_folders(const char *path);

/* Writes all of the bytes, and closes the file. It fails as system calls do, with errno, also when given -1.
 */
bool isti_write_and_close(int descriptor, const isti_text *text);

/* A compiler's arguments, or its environment. All zeros is an empty list. */
typedef struct isti_command {
    isti_text strings, pointers;
    size_t count;
} isti_command;

/* Adds one argument, joined from the three parts. */
void isti_command_join(isti_command *command, const char *first, const char *second, const char *third);
void isti_command_add(isti_command *command, const char *const *strings, size_t count);

/* Adds -I for the public headers, for the source's, and for the request's folders. */
void isti_command_add_folders(isti_command *command, const char *workspace,
                              const ist_compile_options *options);

/* Gives the list, which ends in a null. Nothing may be added afterwards. */
ist_status isti_command_finish(isti_command *command, char ***out);
void isti_command_release(isti_command *command);

#endif
