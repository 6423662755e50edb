/* The process's signals and standard streams. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

/* Call it first, on the thread that will do the work. */
void cli_prepare_process(void);

/* Names a file to remove if a signal ends the process; null for none. Call it on that same thread. */
void cli_remove_at_signal(const char *path);

#endif
