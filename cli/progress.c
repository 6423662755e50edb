#include "progress.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SECONDS_BEFORE_FIRST_DRAWING 0.5
#define SECONDS_BETWEEN_DRAWINGS 0.1
#define ERASE_TO_THE_RIGHT "\x1b[K"

enum {
    BAR_CELLS = 24,
    USUAL_COLUMNS = 80
};

static bool is_enabled;
static double next_drawing;
static atomic_bool is_drawn; /* any thread, and a signal handler, may erase the bar */

void cli_progress_begin(void) {
    const char *terminal = getenv("TERM");
    is_enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    next_drawing = isti_seconds() + SECONDS_BEFORE_FIRST_DRAWING;
}

/* A line that wrapped could not be drawn over. */
static int usable_columns(void) {
    struct winsize size = {0};
    return (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS) -
           1;
}

static void draw(const char *activity, uint64_t done, uint64_t total, const char *unit) {
    if (!is_enabled || isti_seconds() < next_drawing)
        return;
    next_drawing = isti_seconds() + SECONDS_BETWEEN_DRAWINGS;
    char bar[BAR_CELLS + 24] = "", line[128];
    if (total > 0) {
        double fraction = done < total ? (double)done / (double)total : 1;
        char cells[BAR_CELLS + 1] = "";
        memset(cells, '#', (size_t)(fraction * BAR_CELLS));
        snprintf(bar, sizeof bar, " [%-*s] %3d%%", BAR_CELLS, cells, (int)(100 * fraction));
    }
    snprintf(line, sizeof line, "%s%s  %" PRIu64 " %s", activity, bar, done, unit);
    is_drawn = true;
    fprintf(stderr, "\r%.*s" ERASE_TO_THE_RIGHT, usable_columns(), line);
}

bool cli_progress_of_mesh(void *context, uint64_t done, uint64_t total) {
    (void)context;
    draw("reading the mesh", done, total, "bytes");
    return true;
}

static bool draw_until_done(const char *activity, uint64_t done, uint64_t total, const char *unit) {
    if (done == total)
        cli_progress_erase();
    else
        draw(activity, done, total, unit);
    return true;
}

bool cli_progress_of_segments(void *context, uint64_t done, uint64_t total) {
    (void)context;
    return draw_until_done("intersecting", done, total, "segments");
}

bool cli_progress_of_points(void *context, uint64_t done, uint64_t total) {
    (void)context;
    return draw_until_done("locating", done, total, "points");
}

bool cli_progress_of_holes(void *context, uint64_t done, uint64_t total) {
    (void)context;
    return draw_until_done("following", done, total, "holes");
}

void cli_progress_erase(void) {
    static const char erase[] = "\r" ERASE_TO_THE_RIGHT;
    if (is_drawn && write(STDERR_FILENO, erase, strlen(erase)) > 0)
        is_drawn = false;
}
