#include "subjects.h"

#include "base/random.h"
#include "io/scratch.h"
#include "memory/adaptors/lender.h"
#include "memory/pointer_map.h"
#include "memory/resource.h"
#include "memory/upstream.h"

#include <glob.h>

typedef struct part {
    const char *spec; /* each % is an upstream, and each # a new file */
    unsigned traits;
    uint32_t depth; /* of an innermost part; 0 means 1 */
} part;

enum {
    KINDS = 3,
    SHELF_BYTES = 4 << 20,
    MOST_FORMS = 64
};

/* The first are one for each kind of memory. */
static const part innermost[] = {
    {"@"},
    {"pinned(@)", IS_SLOW_ON_GPU},
    {"managed(@)", IS_SLOW_ON_GPU},
    {"host(huge_pages)", IS_FOR_CPU},
    {"pinned(@, mapped, write_combined)", IS_SLOW_ON_GPU},
    {"managed(@, prefetch=device, advice=prefer_device, accessed_by=host)", IS_SLOW_ON_GPU | NEEDS_STEERING},
    {"managed(@, prefetch=host, advice=read_mostly)", IS_SLOW_ON_GPU | NEEDS_STEERING},
    {"driver_pool(@)", OWNS_BLOCKS | KEEPS_MEMORY | IS_SLOW_ON_GPU | NEEDS_DRIVER_POOL},
    {"callbacks(name=straight)", OWNS_BLOCKS},
    {"callbacks(name=crooked)", OWNS_BLOCKS},
    {"shared", CACHES, 3},
    {"buffer(name=shelf)", CACHES | MAY_REFUSE | KEEPS_MEMORY},
    {"terminal(@)", MAY_REFUSE, 2},
};

static const part layers[] = {
    {"pool(%)", OWNS_BLOCKS | CACHES},
    {"pool(%, max=2MiB)", OWNS_BLOCKS | CACHES | MAY_REFUSE},
    {"pool(%, initial=256KiB, chunks)", OWNS_BLOCKS | CACHES},
    {"buddy(%)", OWNS_BLOCKS | CACHES},
    {"buddy(%, chunk=128KiB, smallest=1KiB, max=1MiB)", OWNS_BLOCKS | CACHES | MAY_REFUSE},
    {"bins(%, largest=64KiB, slab=128KiB)", OWNS_BLOCKS | CACHES},
    {"bins(%, block=5000, max=1MiB)", OWNS_BLOCKS | CACHES | MAY_REFUSE},
    {"arena(%)", CACHES},
    {"arena(%, initial=64KiB, max=1MiB)", CACHES | MAY_REFUSE},
    {"contiguous(%, size=1MiB)", OWNS_BLOCKS | CACHES | MAY_REFUSE},
    {"identity(%)"},
    {"aligned(%, to=1KiB)"},
    {"limit(%, max=1TiB)", OWNS_BLOCKS},
    {"limit(%, max=200KiB)", OWNS_BLOCKS | MAY_REFUSE},
    {"retry(%)"},
    {"retry(%, hook=once)"},
    {"route(%, %, above=4KiB)", OWNS_BLOCKS | BRANCHES},
    {"route(%, %, if=by_turns)", OWNS_BLOCKS | BRANCHES},
    {"fallback(%, %)", OWNS_BLOCKS | BRANCHES},
    {"stats(%)"},
    {"log(%, file=#)"},
    {"trace(%, file=#)"},
    {"debug(%)", OWNS_BLOCKS},
    {"debug(%, guard=1000)", OWNS_BLOCKS},
    {"fail(%, nth=5)", MAY_REFUSE},
    {"probe(%)"},
};

/* Compositions that matter more than chance would have it. */
static const part mixtures[] = {
    {"pool(pool({@}))", OWNS_BLOCKS | CACHES},
    {"pool({host(huge_pages)})", OWNS_BLOCKS | CACHES | IS_FOR_CPU},
    {"pool({driver_pool(@)})", OWNS_BLOCKS | CACHES | KEEPS_MEMORY | NEEDS_DRIVER_POOL},
    {"bins({@})", OWNS_BLOCKS | CACHES},
    {"pool({callbacks(name=crooked)})", OWNS_BLOCKS},
    {"fallback(terminal(@), limit(pool({@}), max=8KiB), pool({managed(@)}))", OWNS_BLOCKS | BRANCHES},
    {"pool(fallback(limit({@}, max=64KiB), {pinned(@)}))", OWNS_BLOCKS | BRANCHES},
    {"route(pool({pinned(@)}), {managed(@)}, above=16KiB)", OWNS_BLOCKS | BRANCHES},
};

static ist_device *device;
static ist_resource *upstreams[KINDS], *reserves[KINDS], *shared; /* a reserve is a pool over an upstream */
static void *shelf;
static lender straight, crooked;
static probe_dials idle_dials;
static uint64_t held_at_first;
static bool is_covered[MOST_FORMS];
static isti_pointer_map lasting_upstreams; /* those that were used, and that no release destroys */
static _Atomic unsigned turn;
static unsigned files; /* they are named by their numbers */

/* Names */

static bool once(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)bytes;
    return failures == 1;
}

static bool by_turns(void *context, size_t bytes, size_t alignment, ist_stream *stream) {
    (void)context, (void)bytes, (void)alignment, (void)stream;
    return atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed) % 2;
}

/* It does not list its upstream, so it adds no depth. */
static ist_status create_hidden_probe(void *model, ist_resource *const *none, size_t count,
                                      ist_resource **out) {
    static const ist_resource_table table = {"hidden_probe", probe_allocate, probe_deallocate,
                                             probe_block_size, .destroy = probe_destroy};
    probe *p = memcpy(zeroed(sizeof *p), model, sizeof *p);
    CHECK_OK(ist_resource_create(&table, p, ist_resource_space(p->upstream), none, count, out));
    return IST_OK;
}

static probe hidden_probe;

static void define_names(void) {
    straight = (lender){upstreams[0], 0};
    crooked = (lender){resource_from("pool(@)", device), 24}; /* it lends at once what it got back */
    ist_callbacks callbacks[] = {callbacks_of(&straight), callbacks_of(&crooked)};
    CHECK_OK(ist_spec_define_callbacks("straight", &callbacks[0]));
    CHECK_OK(ist_spec_define_callbacks("crooked", &callbacks[1]));
    CHECK_OK(ist_spec_define_resource("shared", shared));
    shelf = new_block(device, IST_MEMORY_DEVICE, SHELF_BYTES);
    CHECK_OK(ist_spec_define_buffer("shelf", shelf, SHELF_BYTES));
    CHECK_OK(ist_spec_define_hook("once", once, NULL));
    CHECK_OK(ist_spec_define_predicate("by_turns", by_turns, NULL));
    CHECK_OK(ist_spec_define_factory("probe", probe_create, &idle_dials));
    CHECK_OK(ist_spec_define_factory("hidden_probe", create_hidden_probe, &hidden_probe));
}

void subjects_set_up(ist_device *chosen) {
    device = chosen;
    enter_scratch_folder();
    for (size_t i = 0; i < KINDS; i++) {
        upstreams[i] = resource_from(innermost[i].spec, device);
        CHECK_OK(ist_pool_create(upstreams[i], NULL, &reserves[i]));
    }
    shared = resource_from("pool(@)", device);
    define_names();
    held_at_first = is_emulated(device) ? counters_of(device).held_bytes : 0;
}

static void remove_files(void) {
    glob_t found;
    if (glob("[0-9]*", 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        CHECK_EQUAL(unlink(found.gl_pathv[i]), 0);
    globfree(&found);
}

void subjects_tear_down(void) {
    CHECK_OK(ist_spec_undefine("shelf"));
    free_block(shelf, SHELF_BYTES);
    CHECK_OK(ist_spec_undefine("shared"));
    ist_resource_release(shared);
    ist_resource_release(crooked.source);
    for (size_t i = 0; i < KINDS; i++) {
        ist_resource_release(reserves[i]);
        ist_resource_release(upstreams[i]);
    }
    isti_pointer_map_destroy(&lasting_upstreams);
    remove_files();
    leave_scratch_folder();
}

/* Writing specs */

static void append(subject *s, const char *text, size_t length) {
    CHECK(strlen(s->spec) + length < sizeof s->spec);
    *(char *)mempcpy(s->spec + strlen(s->spec), text, length) = '\0';
}

static void add_traits(subject *s, const part *p) {
    s->traits |= p->traits & (*s->spec ? ~(unsigned)(OWNS_BLOCKS | CACHES) : ~0u);
}

static void add_innermost(subject *s, const part *p) {
    add_traits(s, p);
    append(s, "{", 1);
    append(s, p->spec, strlen(p->spec));
    append(s, "}", 1);
}

static void add_layer(subject *s, const part *layer, const part *below) {
    add_traits(s, layer);
    for (const char *c = layer->spec; *c; c++)
        if (*c == '%')
            add_innermost(s, below);
        else
            append(s, c, 1);
}

static bool suits_device(unsigned traits) {
    return (!(traits & IS_FOR_CPU) || device == ist_device_cpu()) &&
           (!(traits & NEEDS_DRIVER_POOL) || has_driver_pools(device)) &&
           (!(traits & NEEDS_STEERING) || steers_managed_memory(device));
}

/* The CPU has one kind of memory. On a GPU, the layers take turns with the two slow kinds. */
bool subject_at(size_t index, subject *out) {
    *out = (subject){device};
    size_t kinds = device == ist_device_cpu() ? 1 : is_emulated(device) ? KINDS : 2;
    if (index < ISTI_LENGTH(innermost)) {
        add_innermost(out, &innermost[index]);
    } else if ((index -= ISTI_LENGTH(innermost)) < kinds * ISTI_LENGTH(layers)) {
        size_t layer = index / kinds, kind = index % kinds;
        add_layer(out, &layers[layer], &innermost[kinds == 2 ? kind * (1 + layer % 2) : kind]);
    } else if ((index -= kinds * ISTI_LENGTH(layers)) < ISTI_LENGTH(mixtures)) {
        add_traits(out, &mixtures[index]);
        append(out, mixtures[index].spec, strlen(mixtures[index].spec));
    } else {
        return false;
    }
    if (!suits_device(out->traits))
        *out->spec = '\0';
    return true;
}

/* Three in four parts with a bound are drawn again, or few deep compositions would serve anything. */
static const part *draw(const part *parts, size_t count, uint64_t *seed) {
    for (;;) {
        const part *p = &parts[isti_random(seed) % count];
        bool is_wanted = suits_device(p->traits) && !(is_gpu(device) && p->traits & IS_SLOW_ON_GPU);
        if (is_wanted && !(p->traits & MAY_REFUSE && isti_random(seed) % 4))
            return p;
    }
}

static uint32_t depth_of(const part *p) {
    return p->depth ? p->depth : 1;
}

/* One upstream of each layer has the full depth, and the others are shallow. */
static void add_random(subject *s, uint32_t depth, uint64_t *seed) {
    const part *p = draw(innermost, ISTI_LENGTH(innermost), seed);
    while (depth == 1 && depth_of(p) > 1)
        p = draw(innermost, ISTI_LENGTH(innermost), seed);
    if (depth == depth_of(p)) {
        add_innermost(s, p);
        return;
    }
    p = draw(layers, ISTI_LENGTH(layers), seed);
    add_traits(s, p);
    const char *deep = isti_random(seed) % 2 ? strchr(p->spec, '%') : strrchr(p->spec, '%');
    for (const char *c = p->spec; *c; c++)
        if (*c == '%')
            add_random(s, c == deep || depth <= 4 ? depth - 1 : 1 + (uint32_t)(isti_random(seed) % 3), seed);
        else
            append(s, c, 1);
}

void subject_from_seed(uint64_t seed, subject *out) {
    *out = (subject){device, .is_random = true};
    turn = 0;
    add_random(out, IST_RESOURCE_MAX_DEPTH - (uint32_t)(seed % RANDOM_DEPTHS), &seed);
}

/* Building */

static void note_parts(ist_resource *resource) {
    if (isti_upstream_options_of(resource) && !isti_pointer_map_find(&lasting_upstreams, resource)) {
        CHECK_OK(isti_pointer_map_reserve(&lasting_upstreams));
        isti_pointer_map_insert(&lasting_upstreams, resource, resource);
    }
    for (size_t i = 0; i < MOST_FORMS; i++)
        is_covered[i] |= resource->form == isti_form_at(i);
    for (size_t i = 0; i < resource->upstream_count; i++)
        note_parts(resource->upstreams[i]);
}

/* `replacement` may be null. */
static ist_status build(const subject *s, const char *replacement, ist_resource **out) {
    char spec[IST_SPEC_MAX_BYTES], *end = spec;
    for (const char *c = s->spec; *c; c++)
        if (*c == '{' && replacement) {
            end = stpcpy(end, replacement);
            c = strchr(c, '}');
        } else if (*c == '#') {
            end += sprintf(end, "%u", ++files);
        } else if (*c != '{' && *c != '}') {
            end = *c == '@' ? stpcpy(end, ist_device_name(device)) : mempcpy(end, c, 1);
        }
    *end = '\0';
    return ist_resource_parse(spec, out);
}

ist_status subject_build(const subject *s, ist_resource **out) {
    IST_TRY(build(s, NULL, out));
    note_parts(upstreams[0]); /* the callbacks hide it */
    note_parts(*out);
    return IST_OK;
}

bool subject_was_built(const subject *s, ist_status status) {
    if (status == IST_OUT_OF_MEMORY && s->is_random && s->traits & MAY_REFUSE)
        return false;
    CHECK_OK(status);
    return true;
}

ist_status subject_build_on_probes(const subject *s, probe_dials *dials, ist_resource **out) {
    ist_memory_kind kind = ist_resource_space(s->resource).kind;
    hidden_probe = (probe){reserves[kind == IST_MEMORY_HOST ? 0 : kind - IST_MEMORY_DEVICE], dials};
    return build(s, "hidden_probe", out);
}

/* Checking */

static void trim_and_check_is_empty(ist_resource *resource) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_trim(resource, 0));
    CHECK_OK(ist_resource_measure(resource, &stats));
    CHECK_EQUAL(stats.live_blocks, 0);
    CHECK_EQUAL(stats.reserved_bytes, 0);
}

void subject_release(subject *s) {
    ist_resource_release(s->resource);
    s->resource = NULL;
    remove_files();
    CHECK_EQUAL(idle_dials.live_blocks, 0);
    trim_and_check_is_empty(shared);
    trim_and_check_is_empty(crooked.source);
    ist_resource *buffer = resource_from("buffer(name=shelf)", device);
    ist_deallocate(buffer, allocate(buffer, SHELF_BYTES, NULL), SHELF_BYTES, NULL);
    ist_resource_release(buffer);
    for (size_t i = 0; i < KINDS; i++)
        CHECK_OK(ist_resource_trim(reserves[i], 0));
    for (size_t i = 0; i < KINDS; i++)
        trim_and_check_is_empty(reserves[i]);
    ist_resource *upstream = NULL;
    for (size_t place = 0; (upstream = isti_pointer_map_next(&lasting_upstreams, &place));)
        trim_and_check_is_empty(upstream);
    if (is_emulated(device))
        CHECK_EQUAL(counters_of(device).held_bytes, held_at_first);
}

/* On the CPU, each form that takes a device is `host` or is refused. */
static bool can_have(const isti_form *form) {
    if (strcmp(form->name, "driver_pool") == 0)
        return has_driver_pools(device);
    return device == ist_device_cpu() ? !form->takes_device : strcmp(form->name, "host") != 0;
}

void subjects_check_coverage(void) {
    for (size_t i = 0; isti_form_at(i); i++)
        if (i >= MOST_FORMS || (can_have(isti_form_at(i)) && !is_covered[i])) {
            fprintf(stderr, "no subject uses the form %s\n", isti_form_at(i)->name);
            check_failed(__FILE__, __LINE__, "every form is covered");
        }
}
