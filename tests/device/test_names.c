/* Finding devices by name. No test here depends on whether the machine has a GPU. */
#include "fixtures.h"

static void a_device_has_one_handle_and_a_full_name(void) {
    CHECK(get_device("cpu") == ist_device_cpu());
    CHECK(get_device("emu") == get_device("emu:0"));
    CHECK(get_device("emu:1") != get_device("emu:0"));
    CHECK(strcmp(ist_device_name(ist_device_cpu()), "cpu") == 0);
    CHECK(strcmp(ist_device_name(get_device("emu")), "emu:0") == 0);
    CHECK(strcmp(ist_device_name(get_device("emu:7")), "emu:7") == 0);
}

static void a_malformed_name_is_refused_with_the_choices(void) {
    static const char *const names[] = {"",       "gpu",   "CPU",     "cpu:0",  "emu:",          "emu:-1",
                                        "emu:1x", "emu 1", "emulate", "cuda:a", "emu:4294967296"};
    ist_device *device = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        CHECK_FAILS(ist_device_get(names[i], &device), IST_INVALID_ARGUMENT,
                    "cpu, emu[:N], cuda[:N], hip[:N] and opencl[:N]");
    CHECK_FAILS(ist_device_get("cpu", NULL), IST_INVALID_ARGUMENT, "'out' is null");
}

static void a_number_past_the_last_device_names_the_last(void) {
    ist_device *device = NULL;
    CHECK_FAILS(ist_device_get("emu:8", &device), IST_UNAVAILABLE, "the last such device is emu:7");
}

static void a_list_keeps_its_order_and_refuses_a_repeat_or_a_gap(void) {
    ist_device_list list;
    CHECK_OK(ist_device_list_get("emu:2, cpu ,emu", &list));
    CHECK(list.count == 3 && list.devices[0] == get_device("emu:2") && list.devices[1] == ist_device_cpu() &&
          list.devices[2] == get_device("emu:0"));
    CHECK_FAILS(ist_device_list_get("emu,emu:0", &list), IST_INVALID_ARGUMENT,
                "emu:0 is in the list of devices twice");
    CHECK_FAILS(ist_device_list_get("cpu,", &list), IST_INVALID_ARGUMENT, "unknown device ''");
    CHECK_FAILS(ist_device_list_get("emu:0,1", &list), IST_INVALID_ARGUMENT, "unknown device '1'");
    CHECK_FAILS(ist_device_list_get("cpu,emu:9", &list), IST_UNAVAILABLE, "emu:9 is unavailable");
    unsetenv("ISTHMUS_DEVICE");
    CHECK_OK(ist_device_list_get("all", &list));
    CHECK(list.devices[0] == get_device("auto"));
}

static void a_rank_gets_its_own_device_unless_the_name_has_a_number(void) {
    const char *names[][2] = {{"emu", "emu:3"}, {"emu:1", "emu:1"}, {"cpu", "cpu"}, {"auto", "emu:3"}};
    setenv("ISTHMUS_DEVICE", "emu", 1);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        ist_device *device = NULL;
        CHECK_OK(ist_device_get_for_rank(names[i][0], 8 + 3, &device));
        CHECK(device == get_device(names[i][1]));
    }
}

static void the_environment_says_what_auto_means(void) {
    ist_device *device = NULL;
    setenv("ISTHMUS_DEVICE", "emu:2", 1);
    CHECK(get_device("auto") == get_device("emu:2"));
    CHECK(get_device(NULL) == get_device("emu:2"));
    CHECK(get_device("cpu") == ist_device_cpu());
    setenv("ISTHMUS_DEVICE", "abacus", 1);
    CHECK_FAILS(ist_device_get("auto", &device), IST_INVALID_ARGUMENT,
                "ISTHMUS_DEVICE: unknown device 'abacus'");
}

static void memory_that_no_device_claims_is_the_hosts(void) {
    int local = 0;
    const void *pointers[] = {&local, "constant", NULL};
    for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++) {
        CHECK(ist_space_of(pointers[i]).device == ist_device_cpu());
        CHECK_EQUAL(ist_space_of(pointers[i]).kind, IST_MEMORY_HOST);
    }
}

int main(void) {
    RUN(a_device_has_one_handle_and_a_full_name);
    RUN(a_malformed_name_is_refused_with_the_choices);
    RUN(a_number_past_the_last_device_names_the_last);
    RUN(a_list_keeps_its_order_and_refuses_a_repeat_or_a_gap);
    RUN(a_rank_gets_its_own_device_unless_the_name_has_a_number);
    RUN(the_environment_says_what_auto_means);
    RUN(memory_that_no_device_claims_is_the_hosts);
    return 0;
}
