/* What memory resources report outside any call's result, as those of ISTHMUS_RESOURCE may. */
#ifndef CLI_FAULTS_H
#define CLI_FAULTS_H

#include <isthmus/status.h>

/* Prints each fault on standard error from now on. */
void cli_faults_watch(void);

/* Fails if there has been any. */
ist_status cli_faults_check(void);

#endif
