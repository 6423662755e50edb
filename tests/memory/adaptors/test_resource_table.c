/* Making a resource from a table, and the equivalence of resources. */
#include "probe.h"

static const ist_resource_table plain = {"mine", probe_allocate, probe_deallocate};

static void a_bad_table_is_refused_and_its_state_is_left_alone(void) {
    static const struct {
        ist_resource_table table;
        size_t upstream_count;
        const char *words;
    } cases[] = {
        {{NULL, probe_allocate, probe_deallocate}, 1, "'table->name' is null"},
        {{"mine", NULL, probe_deallocate}, 1, "'table->allocate' is null"},
        {{"mine", probe_allocate, NULL}, 1, "'table->deallocate' is null"},
        {{"mine", probe_allocate, probe_deallocate, .reserved = {0, 1}}, 1, "reserved word 1"},
        {{"mine", probe_allocate, probe_deallocate, .is_transparent = true}, 2, "one upstream, not 2"},
        {{"mine", probe_allocate, probe_deallocate}, 0, "needs a space"},
        {{"mine", probe_allocate, probe_deallocate}, 2, "belongs to cpu and to emu:0"},
        {{"mine", probe_allocate, probe_deallocate}, 3, "upstream 2 of the new resource is null"},
    };
    ist_resource *upstreams[3] = {resource_from("host", NULL), resource_from("emu", NULL)}, *made = NULL;
    probe_dials dials = {0};
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        ist_resource_table table = cases[i].table;
        table.destroy = probe_destroy;
        CHECK_FAILS(ist_resource_create(&table, &(probe){NULL, &dials}, (ist_space){0}, upstreams,
                                        cases[i].upstream_count, &made),
                    IST_INVALID_ARGUMENT, cases[i].words);
    }
    CHECK_EQUAL(dials.destructions, 0);
    ist_resource_release(upstreams[0]);
    ist_resource_release(upstreams[1]);
}

static void bad_arguments_are_refused(void) {
    ist_space host = {ist_device_cpu()}, strange = {ist_device_cpu(), (ist_memory_kind)7};
    ist_resource *made = NULL, *many[IST_RESOURCE_MAX_UPSTREAMS + 1] = {0};
    CHECK_FAILS(ist_resource_create(NULL, NULL, host, NULL, 0, &made), IST_INVALID_ARGUMENT,
                "'table' is null");
    CHECK_FAILS(ist_resource_create(&plain, NULL, host, NULL, 0, NULL), IST_INVALID_ARGUMENT,
                "'out' is null");
    CHECK_FAILS(ist_resource_create(&plain, NULL, host, NULL, 1, &made), IST_INVALID_ARGUMENT, "upstream 0");
    CHECK_FAILS(ist_resource_create(&plain, NULL, strange, NULL, 0, &made), IST_INVALID_ARGUMENT,
                "7 is not a kind of memory");
    CHECK_FAILS(ist_resource_create(&plain, NULL, host, many, ISTI_LENGTH(many), &made), IST_OVER_LIMIT,
                "at most 8 upstreams");
}

static void check_stacking_ends(size_t width, const char *words) {
    ist_resource *top = resource_from("host", NULL), *made = NULL;
    ist_status status = IST_OK;
    while ((status = ist_resource_create(&plain, NULL, (ist_space){0}, (ist_resource *[]){top, top}, width,
                                         &made)) == IST_OK) {
        ist_resource_release(top);
        top = made;
    }
    CHECK_FAILS(status, IST_OVER_LIMIT, words);
    ist_resource_release(top);
}

static void a_resource_is_refused_once_it_is_too_deep_or_its_spec_too_long(void) {
    check_stacking_ends(1, "at most 16 deep");
    check_stacking_ends(2, "the limit is 16384");
}

static void a_resource_keeps_its_upstream_until_its_last_release(void) {
    probe_dials below = {0}, above = {0};
    ist_resource *host = resource_from("host", NULL), *inner = NULL, *outer = NULL;
    CHECK_OK(probe_create(&below, &host, 1, &inner));
    CHECK_OK(probe_create(&above, &inner, 1, &outer));
    ist_resource_release(host);
    ist_resource_release(inner);
    ist_resource_release(ist_resource_retain(outer));
    CHECK(ist_resource_upstream(outer, 0) == inner && ist_resource_upstream(outer, 1) == NULL);
    CHECK(below.destructions == 0 && above.destructions == 0);
    ist_resource_release(outer);
    CHECK(below.destructions == 1 && above.destructions == 1);
}

static void equivalent_resources_free_each_others_blocks(void) {
    static const struct {
        const char *a, *b;
        bool are_equivalent;
    } cases[] = {
        {"host", "pinned(cpu)", true},
        {"emu", "emu:0", true},
        {"emu", "identity(aligned(retry(emu), to=4KiB))", true},
        {"retry(shared)", "aligned(shared, to=512)", true},
        {"emu", "emu:1", false},
        {"emu", "managed(emu)", false},
        {"emu", "shared", false},
        {"emu", "terminal(emu)", false},
        {"emu", "limit(emu, max=1GiB)", false},
        {"emu", "fallback(emu)", false},
        {"emu", "route(emu, emu, above=1)", false},
        {"pool(emu)", "pool(emu)", false},
    };
    ist_resource *shared = resource_from("pool(emu)", NULL);
    CHECK_OK(ist_spec_define_resource("shared", shared));
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        ist_resource *a = resource_from(cases[i].a, NULL), *b = resource_from(cases[i].b, NULL);
        CHECK(ist_resource_is_equivalent(b, b));
        CHECK_EQUAL(ist_resource_is_equivalent(a, b), cases[i].are_equivalent);
        CHECK_EQUAL(ist_resource_is_equivalent(b, a), cases[i].are_equivalent);
        if (cases[i].are_equivalent) {
            ist_deallocate(a, allocate(b, 100, NULL), 100, NULL);
            ist_deallocate(b, allocate(a, 100, NULL), 100, NULL);
        }
        ist_resource_release(a);
        ist_resource_release(b);
    }
    CHECK(!ist_resource_is_equivalent(shared, NULL) && !ist_resource_is_equivalent(NULL, NULL));
    CHECK_OK(ist_spec_undefine("shared"));
    ist_resource_release(shared);
}

static void users_resources_are_equivalent_if_transparent_or_of_one_state(void) {
    ist_resource *host = resource_from("host", NULL), *made[4];
    ist_resource_table transparent = plain;
    transparent.is_transparent = true;
    probe states[2];
    for (size_t i = 0; i < 3; i++)
        CHECK_OK(ist_resource_create(&plain, &states[i / 2], ist_resource_space(host), NULL, 0, &made[i]));
    CHECK_OK(ist_resource_create(&transparent, NULL, (ist_space){0}, &host, 1, &made[3]));
    CHECK(ist_resource_is_equivalent(made[0], made[1]) && !ist_resource_is_equivalent(made[0], made[2]));
    CHECK(ist_resource_is_equivalent(made[3], host) && !ist_resource_is_equivalent(made[0], host));
    for (size_t i = 0; i < ISTI_LENGTH(made); i++)
        ist_resource_release(made[i]);
    ist_resource_release(host);
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_bad_table_is_refused_and_its_state_is_left_alone);
    RUN(bad_arguments_are_refused);
    RUN(a_resource_is_refused_once_it_is_too_deep_or_its_spec_too_long);
    RUN(a_resource_keeps_its_upstream_until_its_last_release);
    RUN(equivalent_resources_free_each_others_blocks);
    RUN(users_resources_are_equivalent_if_transparent_or_of_one_state);
}
