#include "rig.h"

#include "base/internal.h"
#include "base/random.h"
#include "io/scratch.h"
#include "memory/form.h"

static void a_spec_gives_the_space_that_it_names(void) {
    static const struct {
        const char *spec, *device;
        ist_memory_kind kind;
    } cases[] = {
        {"host", "cpu", IST_MEMORY_HOST},
        {"cpu", "cpu", IST_MEMORY_HOST},
        {"pinned(cpu)", "cpu", IST_MEMORY_HOST},
        {"emu", "emu:0", IST_MEMORY_DEVICE},
        {"pinned(emu:1)", "emu:1", IST_MEMORY_PINNED},
        {"pool(managed(emu:2))", "emu:2", IST_MEMORY_MANAGED},
        {" pool ( pool(emu:3) ,\tmax = 8 GiB ) ", "emu:3", IST_MEMORY_DEVICE},
    };
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        ist_resource *resource = resource_from(cases[i].spec, NULL);
        CHECK(ist_resource_space(resource).device == get_device(cases[i].device));
        CHECK_EQUAL(ist_resource_space(resource).kind, cases[i].kind);
        ist_resource_release(resource);
    }
}

static void units_are_powers_of_1024(void) {
    static const char *const cases[][2] = {
        {"pool(host, max=7)", "maximum of 7"},
        {"pool(host, max=7B)", "maximum of 7"},
        {"pool(host, max=3KiB)", "maximum of 3072"},
        {"pool(host, max=3MiB)", "maximum of 3145728"},
        {"pool(host, max=3GiB)", "maximum of 3221225472"},
        {"pool(host, max=3TiB)", "maximum of 3298534883328"},
    };
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        ist_resource *pool = resource_from(cases[i][0], NULL);
        void *block = NULL;
        CHECK_FAILS(ist_allocate(pool, 4 * MIB * MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, cases[i][1]);
        ist_resource_release(pool);
    }
}

static void a_bad_spec_names_the_position_and_the_choices(void) {
    static const char *const cases[][2] = {
        {"", "position 1: expected a device such as cpu, emu or cuda:0, or one of: host, pinned, managed"},
        {"pool(hots)", "'pool(hots)', position 6: expected a device such as"},
        {"pool(device)", "position 6: `device` has a meaning only in ISTHMUS_RESOURCE; expected a device"},
        {"pinned(device)", "position 8: `device` has a meaning only in ISTHMUS_RESOURCE"},
        {"buffer", "position 1: buffer needs the option name"},
        {"pool", "position 5: expected '('"},
        {"pool(emu", "position 9: expected ',' or ')'"},
        {"pool(emu))", "position 10: expected the end"},
        {"emu(host)", "position 4: expected the end"},
        {"pinned(host)", "position 8: expected a device such as"},
        {"pool(emu, min=1)", "position 11: expected an option: initial, max, chunks"},
        {"pool(emu, max)", "position 14: expected '='"},
        {"pool(emu, max=1, max=2)", "position 18: max is given twice"},
        {"pool(emu, max=0)", "position 15: expected a size above zero"},
        {"pool(emu, max=-1)", "position 15: expected a size above zero"},
        {"pool(emu, max=8GB)", "position 16: expected a whole number's unit: B, KiB, MiB, GiB, TiB"},
        {"pool(emu, max=1.5GiB)", "position 16: expected a whole number's unit"},
        {"pool(emu, max=18446744073709551616)", "position 15: expected a size below 2^64"},
        {"pool(emu, max=16777216TiB)", "position 15: expected a size below 2^64"},
        {"limit(emu)", "position 10: limit needs the option max"},
        {"callbacks", "position 10: callbacks needs the option name"},
        {"route(emu)", "position 10: expected ',' and another resource"},
        {"route(emu, emu, emu)", "position 17: expected an option: above, if"},
        {"pool(route(emu, emu))", "position 6: route needs exactly one of the options above and if"},
        {"route(emu, host, above=1)", "position 1: emu:0 and host cannot share a resource"},
        {"aligned(emu, to=100)", "position 1: aligned: 100 is not a power of two"},
        {"identity(emu, max=1)", "position 15: identity has no options"},
        {"identity(emu, emu)", "position 15: identity takes at most 1 resource"},
        {"fallback(emu,emu,emu,emu,emu,emu,emu,emu,emu)", "position 42: fallback takes at most 8 resources"},
        {"retry(emu, times=0)", "position 18: expected a whole number above zero"},
        {"retry(emu, times=1KiB)", "position 18: expected a whole number above zero"},
        {"retry(emu, hook=)", "position 17: expected a word, or text in double quotes"},
        {"retry(emu, hook=\"x)", "position 20: expected the closing '\"'"},
    };
    ist_resource *resource = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++)
        CHECK_FAILS(ist_resource_parse(cases[i][0], &resource), IST_INVALID_ARGUMENT, cases[i][1]);
    CHECK_FAILS(ist_resource_parse("pool(emu:999)", &resource), IST_UNAVAILABLE, "position 6: emu:999");
    CHECK_FAILS(ist_resource_parse(NULL, &resource), IST_INVALID_ARGUMENT, "'spec' is null");
}

static void an_unknown_form_lists_them_all(void) {
    ist_resource *resource = NULL;
    for (size_t i = 0; isti_form_at(i); i++)
        CHECK_FAILS(ist_resource_parse("nonesuch", &resource), IST_INVALID_ARGUMENT, isti_form_at(i)->name);
}

static void a_spec_prints_in_one_standard_way(void) {
    static const char *const cases[][2] = {
        {"cpu", "host"},
        {"terminal(pinned(cpu))", "terminal"},
        {"terminal(pool(managed(emu)))", "terminal(managed(emu:0))"},
        {" limit ( emu ,max = 1048576 B ) ", "limit(emu:0, max=1MiB)"},
        {"limit(host, max=1536KiB)", "limit(host, max=1536KiB)"},
        {"limit(host, max=1024TiB)", "limit(host, max=1024TiB)"},
        {"limit(host, max=18446744073709551615)", "limit(host, max=18446744073709551615)"},
        {"retry(fallback(emu,pinned(emu)),times=03)", "retry(fallback(emu:0, pinned(emu:0)), times=3)"},
    };
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        ist_resource *resource = resource_from(cases[i][0], NULL);
        CHECK(strcmp(ist_resource_spec(resource), cases[i][1]) == 0);
        ist_resource_release(resource);
    }
}

static const char odd_file[] = "a (\"b\"), c=\\";

static char *write_option(char *end, const isti_option *option, uint64_t *seed) {
    size_t choices = 0;
    while (option->choices && option->choices[choices])
        choices++;
    end += sprintf(end, "%s", option->name);
    if (option->kind == ISTI_OPTION_SIZE)
        return end + sprintf(end, "=%dKiB", 1 << isti_random(seed) % 11);
    if (option->kind == ISTI_OPTION_COUNT)
        return stpcpy(end, "=5");
    if (option->kind == ISTI_OPTION_TEXT)
        return stpcpy(end, "=\"a (\\\"b\\\"), c=\\\\\"");
    return choices ? end + sprintf(end, "=%s", option->choices[isti_random(seed) % choices]) : end;
}

/* With some of the form's options. Every argument is followed by a comma, and the last comma is replaced. */
static void write_form(char *spec, const isti_form *form, uint64_t *seed) {
    char *start = spec + sprintf(spec, "%s(", form->name), *end = start;
    for (size_t i = 0; i < form->least_upstreams + form->takes_device; i++)
        end = stpcpy(end, "emu,");
    for (const isti_option *each = form->options; each < form->options + ISTI_MAX_FORM_OPTIONS; each++)
        if (each->name && (each->is_required || isti_random(seed) % 2))
            end = stpcpy(write_option(end, each, seed), ",");
    end[-1] = end == start ? '\0' : ')';
}

/* A form may refuse these values. The conformance suite builds each form, and random compositions. */
static void any_options_of_any_form_print_back_or_are_refused_with_a_position(void) {
    uint64_t seed = 1;
    enter_scratch_folder();
    for (size_t i = 0; isti_form_at(i); i++)
        for (int round = 0; round < 30; round++) {
            char spec[1024];
            ist_resource *resource = NULL, *twin = NULL;
            write_form(spec, isti_form_at(i), &seed);
            if (ist_resource_parse(spec, &resource) != IST_OK) {
                CHECK(strstr(ist_last_error(), ", position "));
                continue;
            }
            CHECK_OK(ist_resource_parse(ist_resource_spec(resource), &twin));
            CHECK(strcmp(ist_resource_spec(resource), ist_resource_spec(twin)) == 0);
            ist_resource_release(twin);
            ist_resource_release(resource);
        }
    unlink(odd_file);
    leave_scratch_folder();
}

static ist_status parse_nested_pools(size_t pools, ist_resource **out) {
    char *spec = zeroed(6 * pools + sizeof "host");
    char *end = spec;
    for (size_t i = 0; i < pools; i++)
        end = stpcpy(end, "pool(");
    memset(stpcpy(end, "host"), ')', pools);
    ist_status status = ist_resource_parse(spec, out);
    free(spec);
    return status;
}

static void nesting_stops_at_the_limit(void) {
    ist_resource *deepest = NULL, *deeper = NULL;
    CHECK_OK(parse_nested_pools(IST_RESOURCE_MAX_DEPTH - 1, &deepest));
    ist_deallocate(deepest, allocate(deepest, 100, NULL), 100, NULL);
    CHECK_FAILS(ist_pool_create(deepest, NULL, &deeper), IST_OVER_LIMIT, "at most 16 deep");
    CHECK_FAILS(parse_nested_pools(IST_RESOURCE_MAX_DEPTH, &deeper), IST_OVER_LIMIT, "position 81");
    CHECK_FAILS(parse_nested_pools(1000000, &deeper), IST_OVER_LIMIT, "at most 16384 bytes");
    ist_resource_release(deepest);
}

static void a_damaged_spec_is_built_or_refused_with_a_position(void) {
    static const char marks[] = "(),= :019KiBpolemu\"\\\x01\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char spec[] = "pool(route(pinned(emu:1), retry(emu:1, times=2), above=64KiB), max=4096)";
        for (uint64_t changes = 1 + isti_random(&seed) % 3; changes > 0; changes--) {
            size_t place = isti_random(&seed) % (sizeof spec - 1);
            spec[place] = marks[isti_random(&seed) % sizeof marks];
        }
        ist_resource *resource = NULL;
        if (ist_resource_parse(spec, &resource) == IST_OK)
            ist_resource_release(resource);
        else
            CHECK(strstr(ist_last_error(), ", position "));
    }
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_spec_gives_the_space_that_it_names);
    RUN(units_are_powers_of_1024);
    RUN(a_bad_spec_names_the_position_and_the_choices);
    RUN(an_unknown_form_lists_them_all);
    RUN(a_spec_prints_in_one_standard_way);
    RUN(any_options_of_any_form_print_back_or_are_refused_with_a_position);
    RUN(nesting_stops_at_the_limit);
    RUN(a_damaged_spec_is_built_or_refused_with_a_position);
}
