/* Creates or replaces a regular file in one step. These fail as system calls do, with errno. */
#ifndef ISTI_IO_REPLACE_H
#define ISTI_IO_REPLACE_H

#include "base/internal.h"

#include <limits.h>
#include <signal.h>

typedef struct isti_replacement {
    char path[PATH_MAX]; /* where the symbolic links lead */
    char folder[PATH_MAX];
} isti_replacement;

/* Opens a draft with no name in the file's folder, for the caller to fill and close; -1 on failure. */
int isti_replacement_begin(const char *path, isti_replacement *replacement);

/* Puts the draft in the file's place, with the permissions of the file that was there. */
bool isti_replacement_finish(const isti_replacement *replacement, int draft);

/* A draft that other machines write too needs a name. That is the file's, a tag that is unlikely to be taken,
 * and ".partial". Until it is finished, it lets no more people read it than the file does. */
uint64_t isti_replacement_choose_tag(void);
bool isti_replacement_name_draft(const char *path, uint64_t tag, char draft_path[PATH_MAX]);
int isti_replacement_create_draft(const char *path, const char *draft_path);
bool isti_replacement_finish_named(const isti_replacement *replacement, int draft, const char *draft_path);

/* Makes signals to this thread, Ctrl-C among them, wait until the result is given back. */
sigset_t isti_postpone_signals(void);
void isti_resume_signals(const sigset_t *previous);

#endif
