/* From a source to a program: out of this process's table, out of the disk cache, or from a compiler. */
#include <isthmus/profiler.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "kernel/compile/disk_cache.h"
#include "kernel/compile/log.h"
#include "kernel/compile/workspace.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Never changes once it is listed, and stays: a queued launch or a graph may run its code at any time. */
typedef struct known {
    struct known *next;
    isti_digest key;
    isti_opened opened;
    char log[];
} known;

/* By the first byte of the key. With no lock, a fork at any moment leaves it sound. */
static _Atomic(known *) table[UINT8_MAX + 1];
static _Atomic uint64_t compilations, disk_hits, memory_hits;

typedef struct job {
    isti_request request;
    const isti_compiler *compiler;
    isti_tool tool;
    isti_sha256 before_includes;
    isti_digest key;
    bool has_full_key; /* it covers every file that the source includes */
    isti_product product;
} job;

static bool is_same(const isti_digest *a, const isti_digest *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static const known *find_known(const known *list, const isti_digest *key) {
    while (list && !is_same(&list->key, key))
        list = list->next;
    return list;
}

/* Opens the product and lists it. Of threads that race with one key, all get the winner's. */
static ist_status make_known(job *j, const known **out) {
    _Atomic(known *) *list = &table[j->key.bytes[0]];
    known *first = *list;
    *out = find_known(first, &j->key);
    if (*out)
        return IST_OK;
    known *fresh = isti_new(1, sizeof *fresh + j->product.log.length + 1, "a compiled program");
    if (!fresh)
        return IST_OUT_OF_MEMORY;
    fresh->key = j->key;
    memcpy(fresh->log, isti_text_string(&j->product.log), j->product.log.length);
    char key[ISTI_DIGEST_TEXT_BYTES];
    isti_digest_print(&j->key, key);
    ist_status status = j->compiler->open(&j->request, key, &j->product, &fresh->opened);
    while (status == IST_OK && !*out) {
        fresh->next = first;
        *out = atomic_compare_exchange_strong(list, &first, fresh) ? fresh : find_known(first, &j->key);
    }
    if (status == IST_OK && *out != fresh)
        j->compiler->close(fresh->opened);
    if (*out != fresh)
        free(fresh);
    return status;
}

static ist_status make_key(const job *j, isti_digest *key, bool *is_full) {
    isti_sha256 hash = j->before_includes;
    IST_TRY(isti_includes_hash(&j->request, &hash, is_full));
    *key = isti_sha256_end(hash);
    return IST_OK;
}

static ist_status run_compiler(job *j) {
    char workspace[ISTI_WORKSPACE_BYTES];
    IST_TRY(isti_workspace_create(workspace));
    ist_status status = isti_workspace_fill(workspace, &j->request);
    if (status == IST_OK) {
        compilations++;
        status = j->compiler->run(&j->tool, &j->request, workspace, &j->product);
    }
    isti_workspace_hide(workspace, &j->product.log);
    isti_workspace_remove(workspace);
    if (status == IST_OK || status == IST_IO_ERROR) /* the log would only tell of its effects */
        return status;
    return isti_log_fail(status, isti_text_string(&j->product.log));
}

/* If the key lacks a file, or one changed while the compiler ran, only the code can say what was compiled. */
static ist_status keep(job *j) {
    isti_digest key;
    bool is_full = false;
    IST_TRY(make_key(j, &key, &is_full));
    if (j->has_full_key && is_full && is_same(&key, &j->key)) {
        isti_disk_cache_keep(&j->key, &j->product);
        return IST_OK;
    }
    isti_sha256 hash = j->before_includes;
    isti_sha256_add_text(&hash, "code");
    isti_sha256_add_part(&hash, j->product.code.bytes, j->product.code.length);
    j->key = isti_sha256_end(hash);
    return IST_OK;
}

static ist_status obtain(job *j, const known **out) {
    j->before_includes = isti_sha256_begin();
    isti_request_hash(&j->request, &j->before_includes);
    IST_TRY(j->compiler->find(&j->request, &j->before_includes, &j->tool));
    IST_TRY(make_key(j, &j->key, &j->has_full_key));
    *out = j->has_full_key ? find_known(table[j->key.bytes[0]], &j->key) : NULL;
    if (*out) {
        memory_hits++;
        return IST_OK;
    }
    if (j->has_full_key && isti_disk_cache_find(&j->key, &j->product)) {
        disk_hits++;
    } else {
        IST_TRY(run_compiler(j));
        IST_TRY(keep(j));
    }
    return make_known(j, out);
}

static ist_status compile_with(const isti_compiler *compiler, const char *source,
                               const ist_compile_options *options, isti_nvrtc_target target,
                               const ist_program **out) {
    job j = {.compiler = compiler};
    const known *found = NULL;
    ist_status status = isti_request_make(source, options, target, &j.request);
    if (status == IST_OK)
        status = obtain(&j, &found);
    isti_log_set(found ? found->log : isti_text_string(&j.product.log));
    isti_product_release(&j.product);
    isti_text_release(&j.request.substitutions);
    if (!found)
        return ist_fail(status, "cannot compile %.255s: %s", j.request.options.name, ist_last_error());
    *out = found->opened.program;
    return IST_OK;
}

ist_status isti_compile(const char *source, const ist_compile_options *options, isti_nvrtc_target target,
                        const ist_program **out) {
    return compile_with(target.architecture ? &isti_cuda_compiler : &isti_host_compiler, source, options,
                        target, out);
}

/* The driver would not see the host's flags, and the two compilers must read the same source. */
static ist_status compile_for_driver(const char *source, const ist_compile_options *given,
                                     const ist_program **out) {
    ist_compile_options options = given ? *given : (ist_compile_options){0};
    options.host_flag_count = 0;
    return compile_with(&isti_driver_compiler, source, &options, (isti_nvrtc_target){0}, out);
}

ist_status ist_module_compile(ist_device *device, const char *source, const ist_compile_options *options,
                              ist_module **out) {
    isti_log_set("");
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(out);
    IST_TRY(isti_device_check(device));
    isti_nvrtc_target target = {0};
    if (device->backend == &isti_cuda_backend)
        IST_TRY(isti_nvrtc_target_of(device, &target));
    const ist_program *program = NULL;
    ist_profiler_push("compile for %s", device->name);
    ist_status status = device->backend->takes_source ? compile_for_driver(source, options, &program)
                                                      : isti_compile(source, options, target, &program);
    ist_profiler_pop();
    IST_TRY(status);
    return ist_module_load(device, program, out);
}

ist_status ist_module_precompile(uint32_t architecture, const char *source,
                                 const ist_compile_options *options) {
    isti_log_set("");
    ISTI_REQUIRE(source);
    const ist_program *program = NULL;
    return isti_compile(source, options, (isti_nvrtc_target){architecture, 0}, &program);
}

ist_status ist_compile_cache_describe(ist_compile_cache_info *out) {
    ISTI_REQUIRE(out);
    *out = (ist_compile_cache_info){
        .compilations = compilations, .disk_hits = disk_hits, .memory_hits = memory_hits};
    isti_disk_cache_describe(out);
    return IST_OK;
}
