/* The draft of a regular file that every rank of a team has open, and writes its own ranges of.
 *
 * On one machine the ranks reach rank 0's nameless draft through /proc, so nothing is left behind however
 * they end. Otherwise it needs a name in the file's folder, which ends in ".partial". Its first bytes stay
 * zeros until all the others are written, so that one left by a killed job passes for no table. */
#ifndef ISTI_IO_JOINT_FILE_H
#define ISTI_IO_JOINT_FILE_H

#include "base/team.h"
#include "io/replace.h"

#define ISTI_JOINT_START_BYTES 8

typedef struct isti_joint_file {
    ist_team *team;
    const char *name;
    int descriptor;
    char path[PATH_MAX]; /* of the draft; empty if it has none */
    char start[ISTI_JOINT_START_BYTES];
    size_t start_bytes;
} isti_joint_file;

/* Collective. `draft` is rank 0's, from isti_replacement_begin. Close the file even after a failure. */
ist_status isti_joint_file_open(ist_team *team, const char *name, int draft, isti_joint_file *file);

/* Discards it, unless it was finished. */
void isti_joint_file_close(isti_joint_file *file);

ist_status isti_joint_file_write(isti_joint_file *file, uint64_t offset, const void *bytes, size_t count);

/* Collective. Once every rank's bytes are in it, rank 0 puts it in the file's place. */
ist_status isti_joint_file_finish(isti_joint_file *file, const isti_replacement *replacement);

#endif
