/* The segments under way on one thread, and the queues in which they wait. */
#ifndef ISTI_WIDE_LANE_H
#define ISTI_WIDE_LANE_H

#include "search/search.h"
#include "tree/wide.h"

enum {
    LANES = 64,
    /* A visit replaces one link by at most eight, and writes all eight. The first link is ISTI_NO_LINK. */
    STACK_LINKS = 1 + (ISTI_WIDTH - 1) * ISTI_MAX_DEPTH + ISTI_WIDTH
};

typedef struct lane {
    isti_box_slab slabs[3];
    uint32_t near_side[3]; /* byte offsets from an axis's planes to the near and the far ones */
    uint32_t far_side[3];
    uint32_t octant;
    uint32_t item;
    bool is_searching; /* else the segment needs no round */
    int32_t link;      /* the next step */
    int32_t *top;      /* of the stack: the link to take after that */
    search state;
    int32_t stack[STACK_LINKS];
    isti_contact kept[MOST_KEPT];
} lane;

typedef struct lane_list {
    lane **first;
    lane **end;
} lane_list;

/* Lanes by their next step. */
typedef struct queues {
    lane_list nodes, leaves, finished;
} queues;

IST_FN void append_if(bool condition, lane *one, lane_list *list) {
    *list->end = one;
    list->end += condition;
}

/* Empties the list, and returns what it held. A step adds at most one lane for each that it has taken, so it
 * may refill the list while it reads the old one. */
IST_FN lane_list take_all(lane_list *list) {
    lane_list held = *list;
    list->end = list->first;
    return held;
}

IST_FN void send(lane *one, int32_t link, queues *next) {
    one->link = link;
    append_if(link >= 0, one, &next->nodes);
    append_if((uint32_t)link > (uint32_t)ISTI_NO_LINK, one, &next->leaves);
    append_if(link == ISTI_NO_LINK, one, &next->finished);
}

#endif
