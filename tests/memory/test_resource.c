/* The conformance suite: the rules of every resource, on every form and on random compositions.
 *
 *     test_resource DEVICE                each form, and a composition of each depth
 *     test_resource DEVICE FIRST COUNT    the compositions of these seeds */
#include "conformance/rules.h"

enum {
    USUAL_SEEDS = 2 * (IST_RESOURCE_MAX_DEPTH - 2)
};

static void check_subject(subject *s, uint64_t seed) {
    printf("%s %" PRIu64 ": %s\n", s->is_random ? "seed" : "subject", seed, s->spec);
    fflush(stdout);
    if (is_emulated(s->device))
        CHECK_OK(ist_emu_configure(s->device, &(ist_emu_options){.seed = seed}));
    ist_status status = subject_build(s, &s->resource);
    if (status == IST_OUT_OF_MEMORY && s->is_random && s->traits & MAY_REFUSE)
        return;
    CHECK_OK(status);
    check_blocks(s);
    check_books(s);
    check_order(s);
    check_failures(s);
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
            check_subject(&s, i);
    }
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        subject_from_seed(seed, &s);
        check_subject(&s, seed);
    }
    if (seeds >= USUAL_SEEDS)
        check_most_requests_were_served();
    subjects_tear_down();
}
