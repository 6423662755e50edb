#include "process.h"

#include "progress.h"

#include "base/internal.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pthread_t main_thread;
static const char *_Atomic unfinished_file;

void cli_remove_at_signal(const char *path) {
    unfinished_file = path;
}

/* The library postpones signals on its caller's thread while it replaces a file. A signal then goes to
 * another thread, such as a GPU driver's, and must be passed back to wait. */
static void end_by_signal(int number) {
    if (!pthread_equal(pthread_self(), main_thread)) {
        pthread_kill(main_thread, number);
        return;
    }
    cli_progress_erase();
    if (unfinished_file)
        unlink(unfinished_file);
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void catch_ending_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    main_thread = pthread_self();
    struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = SA_RESTART}, previous;
    for (size_t i = 0; i < ISTI_LENGTH(endings); i++)
        if (sigaction(endings[i], NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
}

/* Otherwise the next file to be opened would stand in for a closed stream. Opened the wrong way round, the
 * stream still fails when it is used. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
}

void cli_prepare_process(void) {
    occupy_closed_streams();
    catch_ending_signals();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error with a message, like a full disk */
}
