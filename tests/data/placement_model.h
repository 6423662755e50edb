/* The rules of placement, applied to a plain host copy. It knows only what the public headers promise. */
#ifndef TESTS_DATA_PLACEMENT_MODEL_H
#define TESTS_DATA_PLACEMENT_MODEL_H

#include "data/spaces.h"

#define MAX_COUNT 120
#define MAX_WORDS 5 /* in an item */
#define CARDS 2

/* A word of 32 bits, or UNSPECIFIED. */
typedef int64_t word;
#define UNSPECIFIED INT64_C(-1)

typedef struct contents {
    word words[MAX_COUNT][MAX_WORDS];
} contents;

/* Some adjacent words of each item. */
typedef struct field {
    const char *path;
    uint32_t first, words;
} field;

/* A set of sides, with the bits that bit_of gives. */
typedef unsigned side_set;

/* The leases on one side of an array. */
typedef struct claims {
    int reads, writes, exports, writable_exports;
} claims;

typedef struct model {
    ist_array *array;
    ist_image *image; /* or null */
    uint64_t count;
    uint32_t words, columns;
    contents values;
    ist_device *preferred; /* null if it is absent */
    side_set current;
    side_set visited; /* where a block may lie, current or not */
    claims held[CARDS + 1];
    bool is_held_up; /* exports keep it from being placed */
} model;

/* The devices besides the CPU. The first may be the CPU all the same. */
extern ist_device *cards[CARDS];

bool is_host(const ist_device *device);
side_set bit_of(const ist_device *side);
claims *claims_on(model *m, const ist_device *side);
bool is_current(const model *m, const ist_device *side);
bool is_acquired(const model *m);
bool is_being_written(const model *m);
bool is_exported(const model *m);

/* The side that has writable exports, or null. */
ist_device *owner_of(const model *m);

bool may_acquire(const model *m, ist_access access);

/* The preferred device, or the CPU if that is absent. */
ist_device *goal_of(const model *m);

/* Allows the transfers that make `side` current. */
void allow_refresh(const model *m, const ist_device *side);

/* Makes `side` current, and allows the transfers that this takes. */
void bring(model *m, ist_device *side, bool needs_values);

/* A write on `side` has ended. */
void end_write(model *m, ist_device *side);

/* Gives the items from `first` on their blank, or leaves them unspecified. */
void renew_items(model *m, uint64_t first, bool leaves_unset);

void forget_field(model *m, field f);

/* Starts counting transfers, and allows none. */
void watch_traffic(void);

/* Allows `count` items to leave one side and reach the other. */
void allow_items(const model *m, const ist_device *from, const ist_device *to, uint64_t count);

void check_traffic(void);

/* Takes the array's word for where it is, after a call that leaves it a choice. */
void adopt_location(model *m);

/* The data has gone to its goal unless an owner or, if that `may_be_full`, the device keeps it away. */
void check_placed(model *m, bool may_be_full);

void check_location(const model *m);

/* `live_bytes` is what the resources of `side` have given out. */
void check_held_bytes(const model *models, size_t count, ist_device *side, uint64_t live_bytes);

#endif
