/* Pools across a fork and during exit. Each test has a process of its own. */
#include "memory/rig.h"

#include <pthread.h>
#include <stdatomic.h>

static const char *device_name;
static ist_resource *pool;
static ist_stream *stream;
static void *block, *marked;

static void set_up(void) {
    ist_device *device = get_device(device_name);
    pool = resource_from("pool(@)", device);
    stream = new_stream(device);
    block = allocate(pool, KIB, stream);
    marked = allocate(pool, KIB, stream);
    CHECK_OK(ist_fill(7, KIB, stream, block));
    CHECK_OK(ist_resource_mark_in_use(pool, marked, NULL));
    ist_deallocate(pool, marked, KIB, stream);
}

static void let_go(void) {
    ist_deallocate(pool, block, KIB, stream);
    CHECK_OK(ist_resource_trim(pool, 0));
    ist_stream_release(stream);
    ist_resource_release(pool);
}

static void use(ist_resource *resource, size_t bytes) {
    void *used = allocate(resource, bytes, NULL);
    memset(used, 1, bytes);
    ist_deallocate(resource, used, bytes, NULL);
}

static void use_the_host(void) {
    ist_resource *host = resource_from("pool(host)", NULL);
    use(host, KIB);
    ist_resource_release(host);
}

static void fail_and_let_go(void) {
    void *more = NULL;
    CHECK_FAILS(ist_allocate(pool, KIB, 0, stream, &more), IST_UNAVAILABLE, "forked child");
    let_go();
    use_the_host();
}

static void a_childs_frees_do_nothing_and_its_allocations_say_why_they_fail(void) {
    set_up();
    CHECK_EQUAL(status_of_child(fail_and_let_go, _exit), 0);
    CHECK(holds_only(block, KIB, 7, stream));
    let_go();
}

/* The handler is older than the driver's own, and so runs after them. */
static void a_pool_may_be_used_up_by_an_exit_handler(void) {
    CHECK_EQUAL(atexit(let_go), 0);
    set_up();
}

static atomic_bool is_over;

static void *churn(void *unused) {
    for (size_t i = 0; !is_over; i++) {
        use(pool, 1 + i % 5000);
        if (i % 64 == 0)
            CHECK_OK(ist_resource_trim(pool, 0));
    }
    return unused;
}

static void grow_and_trim(void) {
    use(pool, MIB);
    CHECK_OK(ist_resource_trim(pool, 0));
}

static void a_host_pool_works_in_a_child_whatever_other_threads_were_doing(void) {
    pool = resource_from("pool(pool(host))", NULL);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, churn, NULL), 0);
    for (int round = 0; round < 50; round++)
        CHECK_EQUAL(status_of_child(grow_and_trim, _exit), 0);
    is_over = true;
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    ist_resource_release(pool);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device_name = arguments[1];
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN_ALONE(a_childs_frees_do_nothing_and_its_allocations_say_why_they_fail);
    RUN_ALONE(a_pool_may_be_used_up_by_an_exit_handler);
    RUN_ALONE(a_host_pool_works_in_a_child_whatever_other_threads_were_doing);
}
