/* The steps of the model test that hold leases and exports. */
#include "data/placement_steps.h"

#define HOLDERS 4
#define REQUESTS 2

typedef struct use {
    model *of;
    field part;
    ist_device *side;
    ist_access access;
    ist_strided_view view;
} use;

typedef struct holder {
    ist_lease *lease; /* null if the slot is free */
    ist_stream *stream;
    size_t count;
    use uses[REQUESTS];
    bool is_export;
    bool can_give_way; /* to the other side, if its only use is an overwrite that is abandoned */

} holder;

static holder holders[HOLDERS];

static const field cell_fields[] = {
    {NULL, 0, 5}, {"key", 0, 1}, {"tag", 1, 3}, {"tag[1]", 2, 1}, {"parent", 4, 1}};

/* The last lease's end lets a placement finish. */
static void expect_catching_up(model *m) {
    if (!m->is_held_up || is_acquired(m) || is_exported(m))
        return;
    allow_refresh(m, goal_of(m));
    expect_placed(m);
}

/* The whole of several columns is bytes, which can only be filled. */
static void fill_block(const use *u, ist_stream *stream) {
    uint8_t value = (uint8_t)below(256);
    if (is_host(u->side) && u->view.count)
        memset(u->view.data, value, u->view.count);
    else
        CHECK_OK(ist_fill(value, u->view.count, stream, u->view.data));
    for (uint64_t w = 0; w < u->of->count * MAX_WORDS; w++)
        u->of->values.words[w / MAX_WORDS][w % MAX_WORDS] = value * (word)0x01010101;
}

/* Reads or writes through a view, as its holder would. */
static void work_on(const use *u, ist_access access, ist_stream *given) {
    model *m = u->of;
    ist_stream *stream = stream_on(u->side, given);
    if (m->columns > 1 && !u->part.path) {
        if (access == IST_OVERWRITE)
            fill_block(u, stream);
        return;
    }
    CHECK_EQUAL(u->view.count, m->count);
    CHECK_EQUAL(u->view.components * u->view.item_bytes, u->part.words * sizeof(uint32_t));
    sample seen = new_sample(IST_MEMORY_PINNED);
    visit_arguments arguments = {u->view.data, seen.words, (uint64_t)u->view.stride / sizeof(uint32_t),
                                 u->part.words, change_for(access)};
    for (uint64_t w = 0; w < m->count * u->part.words; w++) {
        word *value = &m->values.words[w / u->part.words][u->part.first + w % u->part.words];
        seen.expected[w] = arguments.how.reads ? *value : UNSPECIFIED;
        *value = arguments.how.writes ? changed_word(arguments.how, *value, (word)w) : *value;
    }
    CHECK_OK(ist_launch(get_kernel(u->side, placement_test_program(), "visit"), m->count,
                        IST_TYPED(visit_arguments, &arguments), NULL, stream));
}

static use any_use(ist_device *side) {
    model *m = any_model();
    field part = holds_cells() ? cell_fields[one_in(3) ? 0 : below(5)] : (field){NULL, 0, 1};
    ist_access access = one_in(2) ? IST_READ : one_in(2) ? IST_WRITE : IST_OVERWRITE;
    note("  part %s, access %d", part.path ? part.path : "(whole)", (int)access);
    return (use){m, part, side, access};
}

static bool overwrites_all(const use *u) {
    return u->access == IST_OVERWRITE && u->part.words == u->of->words;
}

static void count_claims(const holder *h, int sign) {
    for (const use *u = h->uses; u < h->uses + h->count; u++) {
        claims *c = claims_on(u->of, u->side);
        *(h->is_export ? &c->exports : u->access == IST_READ ? &c->reads : &c->writes) += sign;
        c->writable_exports += h->is_export && u->access != IST_READ ? sign : 0;
    }
}

static void end_lease(holder *h) {
    bool is_abandoned = !h->is_export && one_in(6);
    note("%s lease %d", is_abandoned ? "abandon" : "release", (int)(h - holders));
    /* A part that is overwritten holds anything until then, so it goes last. */
    for (int overwrites = 0; overwrites < 2 && !h->is_export; overwrites++)
        for (const use *u = h->uses; u < h->uses + h->count; u++)
            if ((u->access == IST_OVERWRITE) == overwrites) {
                contents earlier = u->of->values;
                work_on(u, u->access, h->stream);
                if (is_abandoned && h->can_give_way)
                    u->of->values = earlier;
            }
    count_claims(h, -1);
    begin_call();
    if (is_abandoned)
        ist_lease_abandon(h->lease);
    bool is_kept = end_call(is_abandoned ? IST_OK : ist_lease_release(h->lease), true) && !is_abandoned;
    h->lease = NULL;
    for (const use *u = h->uses; u < h->uses + h->count && !h->is_export; u++) {
        if (u->access == IST_READ)
            continue;
        if (is_kept && (u == h->uses || u[-1].of != u->of || u[-1].access == IST_READ))
            end_write(u->of, u->side);
        if (is_abandoned && (u->of->current & ~bit_of(u->side)))
            u->of->current &= ~bit_of(u->side);
        if (!is_kept && !(is_abandoned && h->can_give_way))
            forget_field(u->of, u->part);
    }
    for (const use *u = h->uses; u < h->uses + h->count; u++)
        expect_catching_up(u->of);
}

static bool may_hold(const holder *h) {
    const use *a = &h->uses[0], *b = &h->uses[h->count - 1];
    if (h->is_export && a->access != IST_READ && owner_of(a->of) && owner_of(a->of) != a->side)
        return false;
    if (a->of == b->of && a->side != b->side && (a->access != IST_READ || b->access != IST_READ))
        return false;
    return may_acquire(a->of, a->access) && may_acquire(b->of, b->access);
}

/* The array follows no stream that may die, and does not order holders among themselves. */
static void order_holder(const holder *h) {
    const use *u = h->uses;
    ist_stream *stream = stream_on(u->side, h->stream);
    if (!may_die(stream) && claims_on(u->of, u->side)->exports == 1)
        return;
    for (const holder *each = holders; each < holders + HOLDERS; each++)
        if (each->lease && each->is_export && each->uses->of == u->of && each->uses->side == u->side)
            CHECK_OK(ist_stream_wait(stream_on(u->side, each->stream)));
}

static void begin_lease(holder *h, bool is_export) {
    note("%s lease %d", is_export ? "export" : "acquire", (int)(h - holders));
    *h = (holder){.is_export = is_export, .stream = any_stream(), .count = is_export ? 1 : 1 + one_in(3)};
    ist_part_request requests[REQUESTS];
    ist_strided_view views[REQUESTS];
    for (size_t r = 0; r < h->count; r++) {
        use *u = &h->uses[r];
        *u = any_use(r > 0 && !one_in(4) ? u[-1].side : any_side());
        requests[r] = (ist_part_request){ist_array_part(u->of->array, u->part.path), u->side, u->access};
    }
    use *a = &h->uses[0], *b = &h->uses[h->count - 1];
    ist_lease *lease = NULL;
    bool is_allowed = may_hold(h);
    begin_call();
    ist_status status = is_export
                            ? ist_part_export(requests->part, a->side, a->access, h->stream, views, &lease)
                            : ist_parts_acquire(requests, h->count, h->stream, views, &lease);
    if (!end_call(status, is_allowed)) {
        if (status == IST_INVALID_ARGUMENT && a != b && may_acquire(a->of, a->access))
            bring(a->of, a->side, !overwrites_all(a));
        return;
    }
    h->lease = lease;
    h->can_give_way = !is_export && a == b && overwrites_all(a) && (a->of->current & ~bit_of(a->side));
    bool is_one_use = a->of == b->of && a->side == b->side;
    bring(a->of, a->side, is_export || !overwrites_all(a) || (is_one_use && !overwrites_all(b)));
    if (!is_one_use)
        bring(b->of, b->side, !overwrites_all(b));
    for (size_t r = 0; r < h->count; r++) {
        h->uses[r].view = views[r];
        CHECK_EQUAL(views[r].is_writable, h->uses[r].access != IST_READ);
        if (h->uses[r].access != IST_OVERWRITE || is_export)
            work_on(&h->uses[r], IST_READ, h->stream);
    }
    if (is_export && a->access != IST_READ)
        end_write(a->of, a->side);
    count_claims(h, 1);
    if (is_export)
        order_holder(h);
}

/* The holder of an export works unannounced, though not during a lease. */
void use_export(void) {
    holder *h = &holders[below(HOLDERS)];
    const use *u = h->uses;
    if (!h->lease || !h->is_export || is_acquired(u->of) || !is_current(u->of, u->side))
        return;
    note("use export %d", (int)(h - holders));
    work_on(u, u->access == IST_READ ? IST_READ : IST_WRITE, h->stream);
    order_holder(h);
}

void acquire_parts(void) {
    holder *h = &holders[below(HOLDERS)];
    if (h->lease) {
        end_lease(h);
        return;
    }
    begin_lease(h, false);
    if (h->lease && !one_in(4)) {
        check_models();
        end_lease(h);
    }
}

void export_part(void) {
    holder *h = &holders[below(HOLDERS)];
    if (!h->lease)
        begin_lease(h, true);
}

void release_lease(void) {
    holder *h = &holders[below(HOLDERS)];
    if (h->lease && !h->is_export)
        end_lease(h);
}

void change_stream(void) {
    ist_stream *stream = any_stream();
    for (const holder *h = holders; h < holders + HOLDERS; h++)
        if (h->lease && h->stream == stream)
            return;
    note("renew the stream");
    renew_stream(stream);
}

void end_leases(void) {
    for (holder *h = holders; h < holders + HOLDERS; h++)
        if (h->lease)
            end_lease(h);
}
