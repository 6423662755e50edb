/* A progress bar on standard error. It shows only on a terminal, and only once the work has proved long. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <isthmus/pipeline.h>

/* Starts the clock. Call it before the work. */
void cli_progress_begin(void);

/* Callbacks for the library. Their context is not used, and a total of 0 is an unknown one. */
ist_progress_function cli_progress_of_mesh;     /* in bytes */
ist_progress_function cli_progress_of_segments; /* erases the bar when they are done */
ist_progress_function cli_progress_of_points;   /* the same */
ist_progress_function cli_progress_of_holes;    /* the same */

/* Erases the bar, if there is one. A signal handler may call it. */
void cli_progress_erase(void);

#endif
