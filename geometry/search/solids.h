/* Which solids a point is in. A search follows a window of them at a time, with a bit for each, and then goes
 * on to the window that begins with the next solid that it has met. */
#ifndef ISTI_SEARCH_SOLIDS_H
#define ISTI_SEARCH_SOLIDS_H

#include <isthmus/prelude.h>

enum {
    WINDOW_SOLIDS = 64,
    NO_SOLID = 0x7fffffff
};

typedef struct window {
    uint64_t inside;  /* the solids that the nudged point is in */
    uint64_t touched; /* those that the point itself is on */
    int32_t first, next;
} window;

IST_FN window window_at(int32_t first) {
    window solids = {0, 0, first, NO_SOLID};
    return solids;
}

/* The solid's bit, or 0 if it is in another window. */
IST_FN uint64_t meet_solid(window *solids, int32_t solid) {
    int32_t place = solid - solids->first;
    if (place >= WINDOW_SOLIDS && solid < solids->next)
        solids->next = solid;
    return place >= 0 && place < WINDOW_SOLIDS ? (uint64_t)1 << place : 0;
}

#endif
