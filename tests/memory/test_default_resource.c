/* A default lasts for the life of the process, so each test has an emu device of its own. */
#include "rig.h"

#include "base/threads.h"

#include <sys/wait.h>
#include <unistd.h>

static ist_resource *default_of(const char *device, ist_memory_kind kind) {
    ist_resource *resource = NULL;
    CHECK_OK(ist_resource_default((ist_space){get_device(device), kind}, &resource));
    return resource;
}

static uint64_t allocations_for_three_rounds(const char *name, ist_memory_kind kind) {
    uint64_t before = counters_of(get_device(name)).allocations;
    for (int round = 0; round < 3; round++) {
        ist_resource *resource = default_of(name, kind);
        ist_deallocate(resource, allocate(resource, KIB, NULL), KIB, NULL);
        ist_resource_release(resource);
    }
    return counters_of(get_device(name)).allocations - before;
}

static void the_default_is_a_pool_that_outlives_its_users(void) {
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind++)
        CHECK_EQUAL(allocations_for_three_rounds("emu:0", kind), 1);
}

static void all_host_memory_has_one_default(void) {
    ist_resource *of_cpu = default_of("cpu", IST_MEMORY_DEVICE), *of_emu = default_of("emu", IST_MEMORY_HOST);
    CHECK(of_cpu == of_emu);
    ist_resource_release(of_cpu);
    ist_resource_release(of_emu);
}

static void what_is_no_space_is_refused(void) {
    ist_resource *resource = NULL;
    CHECK_FAILS(ist_resource_default((ist_space){0}, &resource), IST_INVALID_ARGUMENT, "device is null");
    CHECK_FAILS(ist_upstream_create((ist_space){ist_device_cpu(), 9}, NULL, &resource), IST_INVALID_ARGUMENT,
                "9 is not a kind of memory");
}

static void the_environment_replaces_the_default_for_device_memory_alone(void) {
    setenv("ISTHMUS_RESOURCE", "device", 1);
    CHECK_EQUAL(allocations_for_three_rounds("emu:1", IST_MEMORY_DEVICE), 3);
    CHECK_EQUAL(allocations_for_three_rounds("emu:1", IST_MEMORY_PINNED), 1);
    setenv("ISTHMUS_RESOURCE", "pool(device, max=1MiB)", 1);
    ist_resource *resource = default_of("emu:2", IST_MEMORY_DEVICE);
    void *block = NULL;
    CHECK_FAILS(ist_allocate(resource, 2 * MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "pool(emu:2, max=1MiB)");
    ist_resource_release(resource);
    unsetenv("ISTHMUS_RESOURCE");
}

static void a_bad_environment_is_named(void) {
    ist_space space = {get_device("emu:3"), IST_MEMORY_DEVICE};
    ist_resource *resource = NULL;
    setenv("ISTHMUS_RESOURCE", "pool(devise)", 1);
    CHECK_FAILS(ist_resource_default(space, &resource), IST_INVALID_ARGUMENT,
                "ISTHMUS_RESOURCE: resource spec 'pool(devise)', position 6");
    setenv("ISTHMUS_RESOURCE", "pool(host)", 1);
    CHECK_FAILS(ist_resource_default(space, &resource), IST_INVALID_ARGUMENT,
                "gives host memory of cpu, where device memory of emu:3 is needed");
    unsetenv("ISTHMUS_RESOURCE");
    CHECK_EQUAL(allocations_for_three_rounds("emu:3", IST_MEMORY_DEVICE), 1);
}

static void a_forked_child_may_use_host_memory_and_only_free_a_devices(void) {
    ist_resource *on_device = default_of("emu:4", IST_MEMORY_DEVICE);
    ist_resource *on_host = resource_from("pool(host)", NULL);
    void *inherited = allocate(on_device, KIB, NULL);
    pid_t child = fork();
    if (child == 0) {
        ist_deallocate(on_device, inherited, KIB, NULL);
        CHECK_FAILS(ist_allocate(on_device, KIB, 0, NULL, &inherited), IST_UNAVAILABLE, "forked child");
        ist_deallocate(on_host, allocate(on_host, KIB, NULL), KIB, NULL);
        _Exit(0);
    }
    int status = -1;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
    ist_deallocate(on_device, inherited, KIB, NULL);
    ist_resource_release(on_device);
    ist_resource_release(on_host);
}

static void ask_for_default(void *answers, uint32_t worker) {
    ((ist_resource **)answers)[worker] = default_of("emu:5", IST_MEMORY_DEVICE);
}

static void threads_that_race_get_the_same_default(void) {
    ist_resource *answers[8];
    isti_run_workers(ISTI_LENGTH(answers), ask_for_default, answers);
    for (size_t i = 0; i < ISTI_LENGTH(answers); i++) {
        CHECK(answers[i] == answers[0]);
        ist_resource_release(answers[i]);
    }
}

int main(void) {
    unsetenv("ISTHMUS_RESOURCE");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(the_default_is_a_pool_that_outlives_its_users);
    RUN(all_host_memory_has_one_default);
    RUN(what_is_no_space_is_refused);
    RUN(the_environment_replaces_the_default_for_device_memory_alone);
    RUN(a_bad_environment_is_named);
    RUN(a_forked_child_may_use_host_memory_and_only_free_a_devices);
    RUN(threads_that_race_get_the_same_default);
}
