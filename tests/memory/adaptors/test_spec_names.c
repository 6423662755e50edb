/* The names by which specs reach what exists only in a program. */
#include "lender.h"

#include "base/threads.h"

static probe_dials dials;

static bool give_up(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)bytes, (void)failures;
    return false;
}

static bool is_odd(void *context, size_t bytes, size_t alignment, ist_stream *stream) {
    (void)context, (void)alignment, (void)stream;
    return bytes % 2;
}

static void check_refused(const char *spec, const char *words) {
    ist_resource *resource = NULL;
    CHECK_FAILS(ist_resource_parse(spec, &resource), IST_INVALID_ARGUMENT, words);
}

/* Each of these two releases the resource. */
static void check_prints(ist_resource *resource, const char *spec) {
    CHECK(strcmp(ist_resource_spec(resource), spec) == 0);
    ist_resource_release(resource);
}

static void check_does_not_parse_back(ist_resource *resource, const char *words) {
    check_refused(ist_resource_spec(resource), words);
    ist_resource_release(resource);
}

static void bad_and_taken_names_are_refused(void) {
    char longest[IST_SPEC_MAX_NAME_BYTES + 2] = "";
    memset(longest, 'n', IST_SPEC_MAX_NAME_BYTES + 1);
    const char *malformed[] = {"", "2x", "_x", "a b", "a(b)", "emu:0", "<unnamed>", "caf\xc3\xa9", longest};
    const char *built_in[] = {"pool", "host", "limit", "cpu", "emu", "cuda", "auto", "device"};
    for (size_t i = 0; i < ISTI_LENGTH(malformed); i++)
        CHECK_FAILS(ist_spec_define_hook(malformed[i], give_up, NULL), IST_INVALID_ARGUMENT,
                    "a letter followed");
    for (size_t i = 0; i < ISTI_LENGTH(built_in); i++)
        CHECK_FAILS(ist_spec_define_hook(built_in[i], give_up, NULL), IST_INVALID_ARGUMENT,
                    "a form or a device");
    CHECK_FAILS(ist_spec_define_hook(NULL, give_up, NULL), IST_INVALID_ARGUMENT, "'name' is null");
    CHECK_FAILS(ist_spec_define_hook("x", NULL, NULL), IST_INVALID_ARGUMENT, "'hook' is null");
    CHECK_OK(ist_spec_define_hook(longest + 1, give_up, NULL));
    CHECK_FAILS(ist_spec_define_predicate(longest + 1, is_odd, NULL), IST_INVALID_ARGUMENT,
                "is already the name of a hook");
    CHECK_OK(ist_spec_undefine(longest + 1));
    CHECK_FAILS(ist_spec_undefine(longest + 1), IST_INVALID_ARGUMENT, "is not defined");
}

static void an_unknown_name_gives_its_position_and_the_choices(void) {
    check_refused("retry(host, hook=x)",
                  "position 18: expected the name of a hook, but ist_spec_define_hook");
    CHECK_OK(ist_spec_define_hook("evict", give_up, NULL));
    CHECK_OK(ist_spec_define_predicate("odd", is_odd, NULL));
    CHECK_OK(ist_spec_define_hook("collect_2", give_up, &dials));
    CHECK_OK(ist_spec_define_factory("probe", probe_create, &dials));
    check_refused("retry(host, hook=odd)", "position 18: expected the name of a hook: evict, collect_2");
    check_refused("route(host, host, if=evict)", "position 22: expected the name of a predicate: odd");
    check_refused("callbacks(name=x)", "position 16: expected the name of a pair of callbacks");
    check_refused("pool(prob(host))", ", probe; a program's own resource needs a name");
    check_refused(
        "pool(evict)",
        "position 6: 'evict' is the name of a hook, which is written as in retry(SPEC, hook=evict)");
    const char *names[] = {"evict", "odd", "collect_2", "probe"};
    for (size_t i = 0; i < ISTI_LENGTH(names); i++)
        CHECK_OK(ist_spec_undefine(names[i]));
}

static void a_long_list_of_choices_is_cut_between_names(void) {
    char name[32];
    for (int i = 0; i < 200; i++) {
        sprintf(name, "hook_%d_end", i);
        CHECK_OK(ist_spec_define_hook(name, give_up, NULL));
    }
    check_refused("retry(host, hook=x)", "_end, ...");
    for (int i = 0; i < 200; i++) {
        sprintf(name, "hook_%d_end", i);
        CHECK_OK(ist_spec_undefine(name));
    }
}

static void a_resource_made_in_c_prints_its_name_or_says_why_it_has_none(void) {
    ist_resource *host = resource_from("host", NULL), *made = NULL;
    lender bank = {host};
    ist_callbacks callbacks = {lend, take_back, &bank};
    CHECK_OK(ist_retry_create(host, &(ist_retry_options){give_up}, &made));
    check_does_not_parse_back(made, "made in C from a hook that had no name; ist_spec_define_hook gives one");
    CHECK_OK(ist_route_create_if(host, host, is_odd, NULL, NULL, &made));
    check_does_not_parse_back(made, "from a predicate that had no name");
    CHECK_OK(ist_callbacks_create(&callbacks, &made));
    check_does_not_parse_back(made, "from a pair of callbacks that had no name");
    CHECK_OK(probe_create(&dials, &host, 1, &made));
    check_does_not_parse_back(made, "needs a name from ist_spec_define_factory");

    CHECK_OK(ist_spec_define_hook("evict", give_up, NULL));
    CHECK_OK(ist_spec_define_predicate("odd", is_odd, NULL));
    CHECK_OK(ist_spec_define_callbacks("bank", &callbacks));
    CHECK_OK(ist_retry_create(host, &(ist_retry_options){give_up}, &made));
    check_prints(made, "retry(host, hook=evict)");
    CHECK_OK(ist_retry_create(host, &(ist_retry_options){give_up, &bank}, &made));
    check_prints(made, "retry(host, hook=<unnamed>)");
    CHECK_OK(ist_route_create_if(host, host, is_odd, NULL, NULL, &made));
    check_prints(made, "route(host, host, if=odd)");
    CHECK_OK(ist_callbacks_create(&callbacks, &made));
    check_prints(made, "callbacks(name=bank)");
    CHECK_OK(ist_spec_undefine("evict"));
    CHECK_OK(ist_spec_undefine("odd"));
    CHECK_OK(ist_spec_undefine("bank"));
    ist_resource_release(host);
}

static void a_users_table_cannot_pass_for_a_built_in_form(void) {
    ist_resource *host = resource_from("host", NULL), *made = NULL;
    ist_resource_table table = {"pool", probe_allocate, probe_deallocate};
    CHECK_OK(ist_resource_create(&table, NULL, (ist_space){0}, &host, 1, &made));
    check_does_not_parse_back(made, "'\"pool\"(host)', position 1");
    ist_resource_release(host);
}

static void specs_share_a_named_resource_which_outlives_its_name(void) {
    ist_resource *budget = resource_from("limit(emu, max=1000)", NULL);
    CHECK_OK(ist_spec_define_resource("budget", budget));
    ist_resource *first = resource_from("budget", NULL),
                 *second = resource_from("aligned(budget, to=512)", NULL);
    CHECK(ist_resource_is_equivalent(first, budget) && ist_resource_is_equivalent(first, second));
    check_refused("budget(emu)", "position 7: expected the end");
    ist_resource_release(budget);
    CHECK_OK(ist_spec_undefine("budget"));
    check_refused("budget", "position 1: expected a device");
    void *all = allocate(first, 1000, NULL), *block = NULL;
    CHECK_FAILS(ist_allocate(second, 1, 0, NULL, &block), IST_OUT_OF_MEMORY, "with 1000 live");
    ist_deallocate(second, all, 1000, NULL);
    check_prints(first, "budget");
    check_prints(second, "aligned(budget, to=512)");
}

static void specs_share_a_named_buffer(void) {
    static _Alignas(64) char memory[1024];
    ist_resource *unnamed = NULL;
    CHECK_OK(ist_buffer_create(memory, sizeof memory, NULL, &unnamed));
    check_does_not_parse_back(unnamed, "buffer needs the option name, which ist_spec_define_buffer gives");
    CHECK_FAILS(ist_spec_define_buffer("shelf", memory, 1), IST_INVALID_ARGUMENT, "no room for one block");
    CHECK_OK(ist_spec_define_buffer("shelf", memory, sizeof memory));
    ist_resource *first = resource_from("buffer(name=shelf)", NULL);
    ist_resource *second = resource_from("identity(buffer(name=shelf))", NULL);
    void *all = allocate(first, sizeof memory, NULL), *block = NULL;
    CHECK(all == memory);
    CHECK_FAILS(ist_allocate(second, 1, 0, NULL, &block), IST_OUT_OF_MEMORY, " bytes");
    CHECK_FAILS(ist_spec_define_buffer("shelf", memory, 64), IST_INVALID_ARGUMENT,
                "already the name of a buffer");
    check_refused("buffer(name=shell)", "position 13: expected the name of a buffer: shelf");
    check_refused("shelf", "is the name of a buffer, which is written as in buffer(name=shelf)");
    ist_deallocate(second, all, sizeof memory, NULL);
    CHECK_OK(ist_spec_undefine("shelf"));
    check_prints(first, "buffer(name=shelf)");
    check_prints(second, "identity(buffer(name=shelf))");
}

static ist_status make_nothing(void *context, ist_resource *const *upstreams, size_t count,
                               ist_resource **out) {
    (void)context, (void)upstreams, (void)count, (void)out;
    return IST_OK;
}

static ist_status make_preset(void *spec, ist_resource *const *upstreams, size_t count, ist_resource **out) {
    (void)upstreams, (void)count;
    return ist_resource_parse(spec, out);
}

static void a_factory_builds_a_users_resource_even_as_the_default(void) {
    CHECK_OK(ist_spec_define_factory("probe", probe_create, &dials));
    CHECK_OK(ist_spec_define_factory("nothing", make_nothing, NULL));
    CHECK_OK(ist_spec_define_factory("preset", make_preset, "probe(pool(emu))"));
    check_prints(resource_from("preset", NULL), "probe(pool(emu:0))");
    check_refused("pool(probe(host, host))", "position 6: a probe has one upstream, not 2");
    check_refused("probe(host, max=1)", "position 13: probe has no options");
    check_refused("nothing", "position 1: the factory of nothing gave no resource");
    ist_resource *chosen = NULL;
    setenv("ISTHMUS_RESOURCE", "probe(pool(device))", 1);
    CHECK_OK(ist_resource_default((ist_space){get_device("emu:2"), IST_MEMORY_DEVICE}, &chosen));
    check_prints(chosen, "probe(pool(emu:2))");
}

/* The workers race for one name, so any of their calls may fail, but only for that reason. */
static void contend(void *unused, uint32_t worker) {
    (void)unused, (void)worker;
    for (int round = 0; round < 300; round++) {
        ist_resource *own = resource_from("limit(host, max=1)", NULL), *found = NULL;
        CHECK(ist_spec_define_resource("prize", own) == IST_OK || strstr(ist_last_error(), "already"));
        ist_resource_release(own);
        if (ist_resource_parse("identity(prize)", &found) == IST_OK)
            check_prints(found, "identity(prize)");
        else
            CHECK(strstr(ist_last_error(), "position 10: expected a device"));
        CHECK(ist_spec_undefine("prize") == IST_OK || strstr(ist_last_error(), "not defined"));
    }
}

static void threads_may_define_use_and_undefine_one_name(void) {
    isti_run_workers(4, contend, NULL);
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(bad_and_taken_names_are_refused);
    RUN(an_unknown_name_gives_its_position_and_the_choices);
    RUN(a_long_list_of_choices_is_cut_between_names);
    RUN(a_resource_made_in_c_prints_its_name_or_says_why_it_has_none);
    RUN(a_users_table_cannot_pass_for_a_built_in_form);
    RUN(specs_share_a_named_resource_which_outlives_its_name);
    RUN(specs_share_a_named_buffer);
    RUN(a_factory_builds_a_users_resource_even_as_the_default);
    RUN(threads_may_define_use_and_undefine_one_name);
}
