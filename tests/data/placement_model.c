#include "data/placement_model.h"

#define COLUMN_ALIGNMENT 256

typedef struct traffic {
    uint64_t copies, bytes;
} traffic;

typedef struct bus {
    traffic up, down;
} bus;

ist_device *cards[CARDS];
static bus limits[CARDS];

bool is_host(const ist_device *device) {
    return device == ist_device_cpu();
}

static uint64_t item_bytes(const model *m, uint64_t count) {
    return count * m->words * sizeof(uint32_t);
}

static uint64_t most_bytes(const model *m, uint64_t count) {
    return item_bytes(m, count) + (uint64_t)(m->columns - 1) * COLUMN_ALIGNMENT;
}

static void allow_bytes(const ist_device *from, const ist_device *to, uint64_t bytes) {
    for (int c = 0; c < CARDS && bytes; c++) {
        limits[c].down.copies += from == cards[c];
        limits[c].down.bytes += from == cards[c] ? bytes : 0;
        limits[c].up.copies += to == cards[c];
        limits[c].up.bytes += to == cards[c] ? bytes : 0;
    }
}

static ist_device *side_at(int index) {
    return index ? cards[index - 1] : ist_device_cpu();
}

static int index_of(const ist_device *side) {
    return is_host(side) ? 0 : side == cards[0] ? 1 : 2;
}

side_set bit_of(const ist_device *side) {
    return side ? 1u << index_of(side) : 0;
}

claims *claims_on(model *m, const ist_device *side) {
    return &m->held[index_of(side)];
}

bool is_current(const model *m, const ist_device *side) {
    return m->current & bit_of(side);
}

bool is_being_written(const model *m) {
    return m->held[0].writes || m->held[1].writes || m->held[2].writes;
}

bool is_acquired(const model *m) {
    return m->held[0].reads || m->held[1].reads || m->held[2].reads || is_being_written(m);
}

bool is_exported(const model *m) {
    return m->held[0].exports || m->held[1].exports || m->held[2].exports;
}

ist_device *owner_of(const model *m) {
    for (int s = 0; s <= CARDS; s++)
        if (m->held[s].writable_exports)
            return side_at(s);
    return NULL;
}

bool may_acquire(const model *m, ist_access access) {
    return !(access == IST_READ ? is_being_written(m) : is_acquired(m));
}

ist_device *goal_of(const model *m) {
    return m->preferred ? m->preferred : ist_device_cpu();
}

/* Each column but the last takes its spare room along, which is at most as much again. It is far too
 * little here to be left out. */
static void allow_block(const model *m, const ist_device *from, const ist_device *to) {
    allow_bytes(from, to, m->count ? most_bytes(m, m->columns > 1 ? 2 * m->count : m->count) : 0);
}

void allow_refresh(const model *m, const ist_device *side) {
    if (is_current(m, side))
        return;
    allow_block(m, NULL, side);
    for (int c = 0; c < CARDS && !is_current(m, ist_device_cpu()); c++)
        if (is_current(m, cards[c]))
            allow_block(m, cards[c], NULL);
}

void bring(model *m, ist_device *side, bool needs_values) {
    if (needs_values)
        allow_refresh(m, side);
    m->visited |= bit_of(side);
    if (needs_values && !is_current(m, side) && !owner_of(m))
        m->current |= bit_of(ist_device_cpu()) | bit_of(side);
}

void end_write(model *m, ist_device *side) {
    if (!owner_of(m))
        m->current = bit_of(side);
    else if (owner_of(m) != side)
        allow_block(m, side, owner_of(m));
}

void renew_items(model *m, uint64_t first, bool leaves_unset) {
    for (uint64_t i = first; i < m->count; i++)
        for (uint32_t w = 0; w < m->words; w++)
            m->values.words[i][w] = leaves_unset ? UNSPECIFIED : w == MAX_WORDS - 1 ? (word)UINT32_MAX : 0;
}

void forget_field(model *m, field f) {
    for (uint64_t i = 0; i < m->count; i++)
        for (uint32_t w = 0; w < f.words; w++)
            m->values.words[i][f.first + w] = UNSPECIFIED;
}

/* The library's count, which emu's own must equal. */
static bus count_traffic(ist_device *card) {
    ist_device_counters counted;
    CHECK_OK(ist_device_read_counters(card, &counted));
    ist_emu_counters seen;
    if (ist_emu_read_counters(card, &seen) == IST_OK) {
        CHECK_EQUAL(counted.uploads, seen.uploads);
        CHECK_EQUAL(counted.uploaded_bytes, seen.uploaded_bytes);
        CHECK_EQUAL(counted.downloads, seen.downloads);
        CHECK_EQUAL(counted.downloaded_bytes, seen.downloaded_bytes);
        CHECK(counted.held_bytes <= seen.held_bytes);
    }
    return (bus){{counted.uploads, counted.uploaded_bytes}, {counted.downloads, counted.downloaded_bytes}};
}

void watch_traffic(void) {
    for (int c = 0; c < CARDS; c++)
        limits[c] = count_traffic(cards[c]);
}

void allow_items(const model *m, const ist_device *from, const ist_device *to, uint64_t count) {
    allow_bytes(from, to, item_bytes(m, count));
}

void check_traffic(void) {
    for (int c = 0; c < CARDS; c++) {
        bus moved = count_traffic(cards[c]);
        CHECK(moved.up.copies <= limits[c].up.copies);
        CHECK(moved.up.bytes <= limits[c].up.bytes);
        CHECK(moved.down.copies <= limits[c].down.copies);
        CHECK(moved.down.bytes <= limits[c].down.bytes);
    }
}

/* The words name one side first, and each other one after "and". */
static side_set read_location(const model *m, ist_location *location) {
    CHECK_OK(ist_array_location(m->array, location));
    side_set found = 0;
    for (int s = 0; s <= CARDS; s++) {
        const char *name = is_host(side_at(s)) ? "host" : ist_device_name(side_at(s));
        char further[32];
        snprintf(further, sizeof further, " and %s", name);
        if (strncmp(location->text, name, strlen(name)) == 0 || strstr(location->text, further))
            found |= bit_of(side_at(s));
    }
    return found;
}

void adopt_location(model *m) {
    ist_location location;
    m->current = read_location(m, &location);
    m->visited |= m->current;
    CHECK(m->current);
}

void check_placed(model *m, bool may_be_full) {
    adopt_location(m);
    ist_device *goal = goal_of(m), *owner = owner_of(m);
    CHECK(owner || is_current(m, goal) || may_be_full);
    m->visited |= bit_of(goal);
    m->is_held_up = owner && owner != m->preferred;
    for (int s = 1; s <= CARDS; s++) {
        ist_device *side = side_at(s);
        if (is_host(side) || side == (owner ? owner : goal))
            continue;
        if (claims_on(m, side)->exports)
            m->is_held_up = true;
        else if (is_current(m, goal))
            m->visited &= ~bit_of(side);
    }
    /* An export on a device that is full waits for the next placement. */
    m->is_held_up |= !is_current(m, goal) && is_exported(m);
    CHECK_EQUAL(m->current & ~m->visited, 0);
}

void check_location(const model *m) {
    ist_location location;
    CHECK_EQUAL(read_location(m, &location), m->current);
    CHECK(is_current(m, location.device));
    CHECK_EQUAL(location.is_preferred, is_current(m, m->preferred));
    CHECK_EQUAL(location.is_preferred, location.device == m->preferred);
    CHECK(location.is_preferred || strchr(location.text, '('));
}

void check_held_bytes(const model *models, size_t count, ist_device *side, uint64_t live_bytes) {
    uint64_t least = 0, most = 0;
    for (const model *m = models; m < models + count; m++) {
        if (is_current(m, side))
            least += item_bytes(m, m->count);
        if (is_host(side) || (m->visited & bit_of(side)))
            most += most_bytes(m, 2 * m->count) + COLUMN_ALIGNMENT;
    }
    ist_device_counters counted;
    CHECK_OK(ist_device_read_counters(side, &counted));
    CHECK(counted.held_bytes >= least);
    CHECK(counted.held_bytes <= most);
    CHECK(is_host(side) || counted.held_bytes <= live_bytes);
}
