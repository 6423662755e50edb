/* The disk cache, and what its keys cover. */
#include "compile_rig.h"
#include "kernel/compile/disk_cache.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#define WRITER_COUNT 3
#define ROUND_COUNT 100

static const char source[] = "#warning kept\n";

static isti_digest key_of(uint8_t number) {
    return (isti_digest){{number}};
}

static const char *path_of(uint8_t number) {
    static char path[128] = "cache/kernels/";
    isti_digest key = key_of(number);
    isti_digest_print(&key, path + strlen("cache/kernels/"));
    return path;
}

/* The code is `bytes` of one value. */
static void keep(uint8_t number, size_t bytes, char value) {
    isti_product product = {0};
    isti_digest key = key_of(number);
    memset(isti_text_extend(&product.code, bytes), value, bytes);
    isti_text_print(&product.log, "log %d", value);
    isti_disk_cache_keep(&key, &product);
    isti_product_release(&product);
}

/* What is found must be whole. */
static bool is_kept(uint8_t number) {
    isti_product product = {0};
    isti_digest key = key_of(number);
    if (!isti_disk_cache_find(&key, &product))
        return false;
    char log[16];
    snprintf(log, sizeof log, "log %d", product.code.bytes[0]);
    CHECK(strcmp(product.log.bytes, log) == 0 && product.symbols.length == 0);
    CHECK(memcmp(product.code.bytes, product.code.bytes + 1, product.code.length - 1) == 0);
    isti_product_release(&product);
    return true;
}

static size_t count_files(void) {
    glob_t files = {0};
    glob("cache/kernels/*", 0, NULL, &files);
    size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

static void compile_afresh(void) {
    CHECK_OK(ist_module_precompile(0, source, NULL));
    CHECK_EQUAL(cache_info().compilations, 1);
}

static void compile_from_disk(void) {
    CHECK_OK(ist_module_precompile(0, source, NULL));
    CHECK(cache_info().compilations == 0 && cache_info().disk_hits == 1);
    check_log_has("kept");
}

static void another_process_finds_the_code_and_its_warnings_and_mends_a_torn_entry(void) {
    CHECK_EQUAL(status_of_child(compile_afresh, _exit), 0);
    CHECK_EQUAL(status_of_child(compile_from_disk, _exit), 0);
    glob_t files;
    CHECK(glob("cache/kernels/*", 0, NULL, &files) == 0 && files.gl_pathc == 1);
    CHECK(truncate(files.gl_pathv[0], 5000) == 0);
    globfree(&files);
    CHECK_EQUAL(status_of_child(compile_afresh, _exit), 0);
    CHECK_EQUAL(status_of_child(compile_from_disk, _exit), 0);
}

static void any_truncation_or_changed_byte_or_other_name_is_a_miss(void) {
    struct stat entry;
    keep(1, 20, 'a');
    CHECK(is_kept(1) && stat(path_of(1), &entry) == 0);
    for (off_t place = 0; place < entry.st_size; place++) {
        int file = open(path_of(1), O_RDWR);
        char byte = 0;
        CHECK(pread(file, &byte, 1, place) == 1);
        byte ^= 1;
        CHECK(pwrite(file, &byte, 1, place) == 1 && !is_kept(1));
        CHECK(ftruncate(file, place) == 0 && !is_kept(1));
        close(file);
        keep(1, 20, 'a');
    }
    char *first = strdup(path_of(1));
    CHECK(rename(first, path_of(2)) == 0 && !is_kept(2));
    free(first);
}

static void *write_and_read(void *value) {
    for (size_t round = 0; round < ROUND_COUNT; round++) {
        keep(3, 20000 + 100 * round, (char)(uintptr_t)value);
        CHECK(is_kept(3));
    }
    return NULL;
}

static void run_in_threads_of_two_processes(void *(*work)(void *)) {
    isti_workspace_remove("cache");
    fflush(stdout);
    pid_t child = fork();
    pthread_t threads[WRITER_COUNT];
    for (uintptr_t i = 0; i < WRITER_COUNT; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, (void *)(i + (child ? 1 : 10))), 0);
    for (size_t i = 0; i < WRITER_COUNT; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    if (child == 0)
        _exit(0);
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void writers_in_threads_and_processes_leave_one_whole_entry(void) {
    run_in_threads_of_two_processes(write_and_read);
    CHECK_EQUAL(count_files(), 1);
}

static void *evict_and_read(void *value) {
    for (uint8_t round = 0; round < 8; round++) {
        keep(round, 300000, (char)(uintptr_t)value);
        is_kept(round / 2);
    }
    return NULL;
}

static void an_entry_that_is_evicted_under_a_reader_is_whole_or_missing(void) {
    setenv("ISTHMUS_CACHE_MIB", "1", 1);
    run_in_threads_of_two_processes(evict_and_read);
    keep(9, 300000, 'a');
    CHECK(is_kept(9) && count_files() <= 3);
    unsetenv("ISTHMUS_CACHE_MIB");
}

static void die(int number) {
    (void)number;
    raise(SIGKILL);
}

static void die_half_way(void) {
    signal(SIGXFSZ, die);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, 300000}) == 0);
    keep(1, 600000, 'b');
}

static void a_killed_writer_harms_no_entry_and_its_draft_is_evicted(void) {
    isti_workspace_remove("cache");
    setenv("ISTHMUS_CACHE_MIB", "1", 1);
    keep(1, 10, 'a');
    CHECK_EQUAL(status_of_child(die_half_way, _exit), SIGKILL);
    CHECK(is_kept(1) && count_files() == 2);
    keep(1, 900000, 'c');
    CHECK(is_kept(1) && count_files() == 1);
    unsetenv("ISTHMUS_CACHE_MIB");
}

static void the_entries_used_longest_ago_make_room(void) {
    isti_workspace_remove("cache");
    setenv("ISTHMUS_CACHE_MIB", "1", 1);
    for (uint8_t i = 1; i <= 3; i++) {
        keep(i, 300000, 'a');
        CHECK(utimensat(AT_FDCWD, path_of(i), (struct timespec[]){{i, 0}, {i, 0}}, 0) == 0);
    }
    write_file("cache/kernels/notes.txt", "not the cache's ", 100000);
    CHECK(is_kept(1));
    keep(4, 300000, 'a');
    keep(5, 1 << 20, 'a');
    CHECK(is_kept(1) && !is_kept(2) && is_kept(3) && is_kept(4) && !is_kept(5));
    CHECK_EQUAL(count_files(), 4);
    setenv("ISTHMUS_CACHE_MIB", "1GB", 1);
    CHECK(strstr(cache_info().problem, "ISTHMUS_CACHE_MIB is '1GB'"));
    unsetenv("ISTHMUS_CACHE_MIB");
}

static void only_what_is_private_is_used(void) {
    isti_workspace_remove("cache");
    mode_t mask = umask(0);
    keep(1, 10, 'a');
    umask(mask);
    CHECK(is_kept(1) && !*cache_info().problem);
    CHECK(chmod(path_of(1), 0666) == 0 && !is_kept(1));
    keep(1, 10, 'a');
    CHECK(chmod("cache/kernels", 0770) == 0 && !is_kept(1));
    CHECK(strstr(cache_info().problem, "permissions 700"));
    CHECK(chmod("cache/kernels", 0700) == 0 && is_kept(1));
}

static void a_cache_that_is_off_or_unusable_fails_nothing(void) {
    write_file("files/plain", "", 1);
    setenv("ISTHMUS_CACHE", "files/plain/cache", 1);
    CHECK_OK(ist_module_precompile(0, "/* one */", NULL));
    CHECK(strstr(cache_info().problem, "Not a directory"));
    setenv("ISTHMUS_CACHE", "off", 1);
    keep(1, 10, 'a');
    CHECK(!is_kept(1) && !*cache_info().folder && access("off", F_OK) != 0);
    setenv("ISTHMUS_CACHE", "cache", 1);
    CHECK(chmod("cache/kernels", 0500) == 0);
    CHECK_OK(ist_module_precompile(0, "/* two */", NULL));
    CHECK(is_kept(1) && (geteuid() == 0 || strstr(cache_info().problem, "cannot write")));
    CHECK(chmod("cache/kernels", 0700) == 0);
}

static void the_folder_follows_xdg(void) {
    char *shared = realpath("files", NULL);
    unsetenv("ISTHMUS_CACHE");
    setenv("HOME", "files", 1);
    setenv("XDG_CACHE_HOME", shared, 1);
    CHECK(!*cache_info().problem && access("files/isthmus/kernels", F_OK) == 0);
    setenv("XDG_CACHE_HOME", "relative", 1);
    CHECK(strcmp(cache_info().folder, "files/.cache/isthmus/kernels") == 0);
    setenv("ISTHMUS_CACHE", "cache", 1);
    free(shared);
}

/* Whether the request has a key that none before it had. */
static bool is_new(const char *text, ist_compile_options options, uint32_t architecture) {
    static isti_digest seen[64];
    static size_t count;
    isti_request request = {0};
    isti_sha256 hash = isti_sha256_begin();
    bool is_complete = false;
    CHECK_OK(isti_request_make(text, &options, (isti_nvrtc_target){architecture, 0}, &request));
    isti_request_hash(&request, &hash);
    CHECK_OK(isti_includes_hash(&request, &hash, &is_complete));
    isti_text_release(&request.substitutions);
    CHECK(is_complete && count < ISTI_LENGTH(seen));
    seen[count] = isti_sha256_end(hash);
    size_t place = 0;
    while (memcmp(&seen[place], &seen[count], sizeof *seen) != 0)
        place++;
    return place == count++;
}

static void the_key_covers_every_option(void) {
    const char *a[] = {"a"}, *b[] = {"b"},
               *plain[] = {"-O1", "-DA=b.h", "-Wall", "-march=native", "-std=c17"};
    ist_substitution one[] = {ist_substitute_integer("N", 1)}, two[] = {ist_substitute_integer("N", 2)};
    ist_header empty[] = {{"a.h", ""}}, full[] = {{"a.h", "x"}}, renamed[] = {{"b.h", ""}};
    const ist_compile_options all[] = {{0},
                                       {.name = "other.c"},
                                       {.is_debug = true},
                                       {LIST(substitution, one)},
                                       {LIST(substitution, two)},
                                       {LIST(header, empty)},
                                       {LIST(header, full)},
                                       {LIST(header, renamed)},
                                       {LIST(include_folder, a)},
                                       {LIST(cuda_flag, a)},
                                       {.language = IST_LANGUAGE_CUDA, LIST(kernel, a)},
                                       {.language = IST_LANGUAGE_CUDA, LIST(kernel, b)}};
    for (size_t i = 0; i < ISTI_LENGTH(all); i++)
        CHECK(is_new("", all[i], 90) && !is_new("", all[i], 90));
    CHECK(is_new(" ", all[0], 90) && is_new("", all[0], 80) && is_new("", all[0], 0));
    CHECK(is_new("", (ist_compile_options){LIST(host_flag, plain)}, 0));
}

static void the_key_covers_every_file_that_may_be_included(void) {
    const char *folders[] = {"files/first", "files/second"},
               *text = "  # /* here */ inc\\\nlude <outer.h> // an #include like any\n";
    ist_compile_options options = {LIST(include_folder, folders)};
    CHECK(mkdir(folders[0], S_IRWXU) == 0 && mkdir(folders[1], S_IRWXU) == 0);
    static const char *const changes[][2] = {
        {"files/second/outer.h", "#include \"../inner.h\"\n#if __has_include(<maybe.h>)\n#endif\n"},
        {"files/inner.h", "#include \"second/outer.h\"\nint a;"},
        {"files/inner.h", "#include \"second/outer.h\"\nint b;"},
        {"files/first/maybe.h", ""},
        {"files/first/outer.h", ""}};
    for (size_t i = 0; i < ISTI_LENGTH(changes); i++) {
        write_file(changes[i][0], changes[i][1], 1);
        CHECK(is_new(text, options, 0));
    }
    write_file("files/first/unrelated.h", "", 1);
    CHECK(!is_new(text, options, 0));
}

int main(void) {
    begin_compiling();
    RUN(another_process_finds_the_code_and_its_warnings_and_mends_a_torn_entry);
    RUN(any_truncation_or_changed_byte_or_other_name_is_a_miss);
    RUN(writers_in_threads_and_processes_leave_one_whole_entry);
    RUN(an_entry_that_is_evicted_under_a_reader_is_whole_or_missing);
    RUN(a_killed_writer_harms_no_entry_and_its_draft_is_evicted);
    RUN(the_entries_used_longest_ago_make_room);
    RUN(only_what_is_private_is_used);
    RUN(a_cache_that_is_off_or_unusable_fails_nothing);
    RUN(the_folder_follows_xdg);
    RUN(the_key_covers_every_option);
    RUN(the_key_covers_every_file_that_may_be_included);
    end_compiling();
    return 0;
}
