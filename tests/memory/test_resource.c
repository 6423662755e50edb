/* The conformance suite: the rules of every resource, on every form and on random compositions.
 *
 *     test_resource DEVICE                each form, and two compositions of each depth
 *     test_resource DEVICE FIRST COUNT    the compositions of these seeds */
#include "conformance/rules.h"

enum {
    USUAL_SEEDS = 2 * RANDOM_DEPTHS
};

/* The first is released before the second is made, since two traces cannot share a file. */
static void its_spec_builds_a_resource_that_prints_the_same(subject *s) {
    char spec[IST_SPEC_MAX_BYTES + 1];
    ist_space space = ist_resource_space(s->resource);
    snprintf(spec, sizeof spec, "%s", ist_resource_spec(s->resource));
    subject_release(s);
    if (!subject_was_built(s, ist_resource_parse(spec, &s->resource)))
        return;
    CHECK(strcmp(ist_resource_spec(s->resource), spec) == 0);
    CHECK(ist_resource_space(s->resource).device == space.device);
    CHECK_EQUAL(ist_resource_space(s->resource).kind, space.kind);
}

static void check_subject(subject *s, uint64_t seed) {
    printf("%s %" PRIu64 ": %s\n", s->is_random ? "seed" : "subject", seed, s->spec);
    fflush(stdout);
    if (is_emulated(s->device))
        CHECK_OK(ist_emu_configure(s->device, &(ist_emu_options){.seed = seed}));
    if (!subject_was_built(s, subject_build(s, &s->resource)))
        return;
    check_blocks(s);
    check_books(s);
    check_order(s);
    check_failures(s);
    its_spec_builds_a_resource_that_prints_the_same(s);
    subject_release(s);
}

int main(int count, char **arguments) {
    CHECK(count == 2 || count == 4);
    ist_misuse_set_handler(forbid_misuse, NULL);
    subjects_set_up(get_device(arguments[1]));
    subject s;
    uint64_t first = 0, seeds = USUAL_SEEDS;
    if (count == 4) {
        first = strtoull(arguments[2], NULL, 10);
        seeds = strtoull(arguments[3], NULL, 10);
    } else {
        for (size_t i = 0; subject_at(i, &s); i++)
            if (*s.spec)
                check_subject(&s, i);
        subjects_check_coverage();
    }
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        subject_from_seed(seed, &s);
        check_subject(&s, seed);
    }
    if (seeds >= USUAL_SEEDS)
        check_most_requests_were_served();
    subjects_tear_down();
}
