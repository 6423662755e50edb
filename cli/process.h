/* The process's signals and standard streams. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

/* Call it first, on the thread that will do the work. */
void cli_prepare_process(void);

#endif
