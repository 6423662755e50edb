#include "memory/caches/dependencies.h"

#include "base/checked.h"

#include <stdlib.h>

enum {
    LONGEST_FOLLOWED_SET = 8
};

static void put_in_stock(isti_dependency_stock *stock, isti_dependency *record) {
    record->next = stock->first;
    stock->first = record;
    stock->count++;
}

static isti_dependency *take_from_stock(isti_dependency_stock *stock) {
    isti_dependency *record = stock->first;
    stock->first = record->next;
    stock->count--;
    return record;
}

ist_status isti_dependency_stock_fill(isti_dependency_stock *stock, size_t count) {
    while (stock->count < count) {
        isti_dependency *record = isti_new(1, sizeof *record, "the record of a stream's use of a block");
        if (!record)
            return IST_OUT_OF_MEMORY;
        put_in_stock(stock, record);
    }
    return IST_OK;
}

void isti_dependency_stock_shrink(isti_dependency_stock *stock, size_t count) {
    while (stock->count > count)
        free(take_from_stock(stock));
}

static bool has_finished(const isti_dependency *dependency) {
    return isti_timeline_has_finished(dependency->timeline, dependency->tick);
}

static void drop(isti_dependency **link, isti_dependency_stock *stock) {
    isti_dependency *dropped = *link;
    *link = dropped->next;
    isti_timeline_release(dropped->timeline);
    put_in_stock(stock, dropped);
}

/* False if the set has nothing on that timeline. */
static bool extend(isti_dependencies *set, const isti_timeline *timeline, uint64_t tick) {
    isti_dependency *found = set->first;
    while (found && found->timeline != timeline)
        found = found->next;
    if (found && found->tick < tick) {
        found->tick = tick;
        found->follower = 0;
    }
    return found != NULL;
}

void isti_dependencies_add(isti_dependencies *set, isti_timeline *timeline, uint64_t tick,
                           isti_dependency_stock *stock) {
    if (extend(set, timeline, tick))
        return;
    isti_dependency *added = take_from_stock(stock);
    *added = (isti_dependency){set->first, isti_timeline_retain(timeline), tick, 0};
    set->first = added;
}

void isti_dependencies_copy(isti_dependencies *set, const isti_dependencies *from,
                            isti_dependency_stock *stock) {
    for (const isti_dependency *each = from->first; each; each = each->next)
        if (!has_finished(each))
            isti_dependencies_add(set, each->timeline, each->tick, stock);
}

void isti_dependencies_move(isti_dependencies *set, isti_dependencies *from, isti_dependency_stock *stock) {
    for (isti_dependency *moved = NULL; (moved = from->first);) {
        if (has_finished(moved) || extend(set, moved->timeline, moved->tick)) {
            drop(&from->first, stock);
            continue;
        }
        from->first = moved->next;
        moved->next = set->first;
        set->first = moved;
    }
}

void isti_dependencies_clear(isti_dependencies *set, isti_dependency_stock *stock) {
    while (set->first)
        drop(&set->first, stock);
}

size_t isti_dependencies_count(const isti_dependencies *set) {
    size_t count = 0;
    for (const isti_dependency *each = set->first; each; each = each->next)
        count++;
    return count;
}

static bool is_followed_by(const isti_dependency *dependency, const ist_stream *stream) {
    return dependency->timeline == stream->timeline || dependency->follower == stream->id;
}

bool isti_dependencies_precede(const isti_dependencies *set, const ist_stream *stream) {
    for (const isti_dependency *each = set->first; each; each = each->next)
        if (!is_followed_by(each, stream) && !has_finished(each))
            return false;
    return true;
}

bool isti_dependencies_cover(const isti_dependencies *set) {
    for (const isti_dependency *each = set->first; each; each = each->next)
        if (!isti_timeline_cover(each->timeline, each->tick))
            return false;
    return true;
}

bool isti_dependencies_poll(isti_dependencies *set, isti_dependency_stock *stock) {
    for (isti_dependency **link = &set->first; *link;) {
        if (!has_finished(*link))
            isti_timeline_poll((*link)->timeline);
        if (has_finished(*link))
            drop(link, stock);
        else
            link = &(*link)->next;
    }
    return !set->first;
}

ist_status isti_dependencies_follow(isti_dependencies *set, ist_stream *stream, isti_dependency_stock *stock,
                                    bool *follows) {
    *follows = false;
    size_t count = 0;
    for (isti_dependency **link = &set->first, *each = NULL; (each = *link);) {
        if (has_finished(each)) {
            drop(link, stock);
            continue;
        }
        if (!is_followed_by(each, stream)) {
            if (!isti_timeline_cover(each->timeline, each->tick))
                return IST_OK;
            IST_TRY(isti_timeline_follow(each->timeline, each->tick, stream));
            each->follower = stream->id;
        }
        link = &each->next;
        count++;
    }
    /* The stream now stands for them all. That keeps sets short, however many streams come and go. */
    if (count > LONGEST_FOLLOWED_SET) {
        isti_dependencies_clear(set, stock);
        isti_dependencies_add(set, stream->timeline, isti_timeline_tick(stream->timeline), stock);
    }
    *follows = true;
    return IST_OK;
}

ist_status isti_dependencies_wait(const isti_dependencies *set) {
    ist_status status = IST_OK;
    for (const isti_dependency *each = set->first; each; each = each->next) {
        ist_status waited = isti_timeline_wait(each->timeline, each->tick);
        status = waited == IST_OK ? status : waited;
    }
    return status;
}
