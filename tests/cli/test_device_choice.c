/* The timings here are made up. The argument is "cpu" to run with no GPU in view, or "cuda" to expect one. */
#include "check.h"

#include "files/device_choice.h"

static const char *expected_best;

/* Batches of a thousand items; the first is always slow. */
static isti_device_choice after_batches(ist_device *named, int batches, double seconds_each, uint64_t total) {
    isti_device_choice choice;
    CHECK_OK(isti_device_choice_begin(named, NULL, &choice));
    for (int i = 0; i < batches; i++)
        isti_device_choice_update(&choice, 1000, i == 0 ? 60 : seconds_each, total);
    return choice;
}

static bool has_moved(isti_device_choice choice) {
    CHECK(strcmp(ist_device_name(choice.device), choice.is_final ? expected_best : "cpu") == 0);
    return choice.is_final;
}

static void a_small_job_stays_on_the_cpu_however_long_its_tree_took(void) {
    CHECK(!has_moved(after_batches(NULL, 10, 0.03, 10000)));
}

static void a_long_job_moves_early_but_not_on_a_noisy_timing(void) {
    CHECK(has_moved(after_batches(NULL, 2, 0.03, 100000)));
    CHECK(!has_moved(after_batches(NULL, 2, 0.001, 100000000)));
}

static void a_job_that_is_over_does_not_move(void) {
    CHECK(!has_moved(after_batches(NULL, 2, 10, 2000)));
}

static void a_job_of_unknown_size_moves_once_it_has_proved_long(void) {
    CHECK(!has_moved(after_batches(NULL, 3, 0.2, 0)));
    CHECK(has_moved(after_batches(NULL, 4, 0.2, 0)));
}

static void a_named_device_is_kept(void) {
    CHECK(after_batches(ist_device_cpu(), 2, 10, 100000).device == ist_device_cpu());
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    bool has_gpu = strcmp(arguments[1], "cuda") == 0;
    expected_best = has_gpu ? "cuda:0" : "cpu";
    unsetenv("ISTHMUS_DEVICE");
    if (!has_gpu)
        setenv("CUDA_VISIBLE_DEVICES", "", true);
    RUN(a_small_job_stays_on_the_cpu_however_long_its_tree_took);
    RUN(a_long_job_moves_early_but_not_on_a_noisy_timing);
    RUN(a_job_that_is_over_does_not_move);
    RUN(a_job_of_unknown_size_moves_once_it_has_proved_long);
    RUN(a_named_device_is_kept);
    return 0;
}
