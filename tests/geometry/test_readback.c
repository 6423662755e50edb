/* Trees that are read back: sound ones, damaged ones, and the queries that they explain. */
#include "geometry/readback/rig.h"

static void run_on_this_form(void) {
    RUN(each_form_is_read);
    RUN(extreme_scenes_are_sound_and_explained);
    RUN(explanations_have_the_answers_that_are_plain_to_see);
    RUN(ids_that_were_read_as_int32_are_named);
    RUN(a_build_that_stopped_early_is_named);
    RUN(one_run_of_damage_is_a_stray_write);
    RUN(the_copy_follows_the_stream_and_may_be_of_the_kernels_tree);
    RUN(an_answer_is_confirmed_by_the_tree_that_was_read);
    RUN(both_causes_are_named_together);
    RUN(each_fault_is_found_and_marked_but_not_blamed_on_a_builder);
    RUN(a_chain_may_be_as_deep_as_the_stacks_and_no_deeper);
    RUN(random_damage_is_reported_or_changes_no_answer);
}

static void run_on_other_trees(void) {
    for (int kind = 1; kind < 4; kind++) {
        builder = kind % 2 ? IST_TREE_BUILDER_RADIX : IST_TREE_BUILDER_SAH;
        is_refitted = kind / 2;
        RUN(each_form_is_read);
        RUN(a_build_that_stopped_early_is_named);
        RUN(one_run_of_damage_is_a_stray_write);
    }
    RUN(extreme_scenes_are_sound_and_explained);
    builder = IST_TREE_BUILDER_SAH;
    is_refitted = false;
}

/* A second argument multiplies the random trials, and a third is the seed. */
int main(int count, char **words) {
    CHECK(count >= 2);
    CHECK_OK(ist_device_get(words[1], &device));
    effort = count > 2 ? (int)strtol(words[2], NULL, 10) : 1;
    seed = count > 3 ? strtoull(words[3], NULL, 10) : 1;
    run_on_this_form();
    run_on_other_trees();
    if (device == ist_device_cpu()) {
        CHECK(setenv("ISTHMUS_AVX2", "0", 1) == 0);
        RUN(each_form_is_read);
        RUN(zero_areas_are_counted_exactly);
        RUN(the_padding_is_checked_exactly);
        RUN(wrong_calls_are_refused);
    }
    if (strcmp(words[1], "emu") == 0)
        RUN(the_tree_comes_from_the_device);
    return 0;
}
