/* What a job needs before a team can share it. With a null team these do nothing. */
#ifndef ISTI_GEOMETRY_FILES_TEAM_JOB_H
#define ISTI_GEOMETRY_FILES_TEAM_JOB_H

#include <isthmus/device.h>
#include <isthmus/team.h>

/* Refuses an input that only one rank could read. It opens nothing, since a pipe may block. A null path is
 * standard input. */
ist_status isti_team_check_input(const ist_team *team, const char *path);

/* If `device` is null, makes it this rank's GPU, or the CPU. Ranks wait for each other, so a job that moved
 * to the GPUs rank by rank would pay for starting each of them. */
ist_status isti_team_choose_device(const ist_team *team, ist_device **device);

#endif
