#include "kernel/compile/driver.h"

#include "base/checked.h"
#include "kernel/compile/disk_cache.h"
#include "kernel/compile/flatten.h"
#include "kernel/compile/log.h"

#include <stdlib.h>

ist_status isti_program_flatten(const ist_program *program, isti_text *out) {
    if (!program->sources)
        return ist_fail(IST_UNAVAILABLE, "it was built without its source; turn IST_EMBED_SOURCE on");
    isti_sources sources = {program->sources};
    while (sources.files[sources.file_count].name)
        sources.file_count++;
    if (sources.file_count > 1)
        return isti_flatten(&sources, out);
    isti_text_print(out, "%s", sources.files[0].text);
    return isti_text_check(out, "a kernel's source");
}

static ist_status compile(ist_device *device, const char *source, isti_product *out) {
    const isti_builder_table *builder = device->backend->builder;
    isti_sha256 hash = isti_sha256_begin();
    isti_sha256_add_text(&hash, device->backend->name);
    isti_sha256_add_text(&hash, source);
    bool is_known = false;
    IST_TRY(builder->identify(device, &hash, &is_known));
    isti_digest key = isti_sha256_end(hash);
    if (is_known && isti_disk_cache_find(&key, out))
        return IST_OK;
    IST_TRY(builder->compile(device, source, &out->code, &out->log));
    if (is_known)
        isti_disk_cache_keep(&key, out);
    return IST_OK;
}

static ist_status load_text(isti_load load, const isti_text *source, isti_product *product) {
    const isti_backend *backend = load.device->backend;
    if (backend->builder)
        IST_TRY(compile(load.device, source->bytes, product));
    else if (backend->lacks_variadic_macros && backend->lacks_variadic_macros(load.device))
        IST_TRY(isti_host_expand_opencl(source, product));
    load.code = product->code.bytes ? product->code.bytes : source->bytes;
    load.log = &product->log;
    return backend->load(&load);
}

ist_status isti_load_from_source(const isti_load *load, char **kept) {
    isti_text source = {0};
    isti_product product = {0};
    ist_status status = isti_program_flatten(load->program, &source);
    if (status == IST_OK)
        status = load_text(*load, &source, &product);
    if (status == IST_OK) {
        *kept = product.code.bytes;
        product.code = (isti_text){0};
    } else if (product.log.length) {
        isti_log_set(product.log.bytes);
        isti_log_fail(status, product.log.bytes);
    }
    isti_product_release(&product);
    isti_text_release(&source);
    return status == IST_OK ? IST_OK
                            : ist_fail(status, "cannot build program '%s' for %s: %s", load->program->name,
                                       load->device->name, ist_last_error());
}

/* What follows serves ist_module_compile. Only the host's compiler can say what a source's kernels take, so
 * it compiles the source first, and its program is then given the text for the driver. */

typedef struct opened {
    isti_opened host;
    ist_program program;
    isti_text text;
    ist_header sources[2];
} opened;

static ist_status flatten_request(const isti_request *request, isti_text *out) {
    const ist_compile_options *options = &request->options;
    ist_header *files = isti_new(2 + options->header_count, sizeof *files, "a list of headers");
    if (!files)
        return IST_OUT_OF_MEMORY;
    isti_text head = {0};
    isti_text_print(&head, "%s", options->is_debug ? "" : "#define NDEBUG 1\n");
    isti_request_print(request, "", &head);
    files[0] = (ist_header){"<isthmus>", head.bytes};
    files[1] = (ist_header){options->name, request->source};
    for (size_t i = 0; i < options->header_count; i++)
        files[2 + i] = options->headers[i];
    isti_sources sources = {files, 2 + options->header_count, options->include_folders,
                            options->include_folder_count};
    ist_status status = isti_text_check(&head, "a source");
    if (status == IST_OK)
        status = isti_flatten(&sources, out);
    isti_text_release(&head);
    free(files);
    return status;
}

static ist_status driver_find(const isti_request *request, isti_sha256 *hash, isti_tool *out) {
    isti_sha256_add_text(hash, "with source");
    return isti_host_compiler.find(request, hash, out);
}

static ist_status driver_run(const isti_tool *tool, const isti_request *request, const char *workspace,
                             isti_product *out) {
    return isti_host_compiler.run(tool, request, workspace, out);
}

static void driver_close(isti_opened given) {
    opened *o = given.handle;
    isti_host_compiler.close(o->host);
    isti_text_release(&o->text);
    free(o);
}

static ist_status driver_open(const isti_request *request, const char *key, isti_product *product,
                              isti_opened *out) {
    opened *o = isti_new(1, sizeof *o, "a compiled program");
    if (!o)
        return IST_OUT_OF_MEMORY;
    ist_status status = flatten_request(request, &o->text);
    if (status == IST_OK)
        status = isti_host_compiler.open(request, key, product, &o->host);
    if (status != IST_OK) {
        isti_text_release(&o->text);
        free(o);
        return status;
    }
    o->sources[0] = (ist_header){"<isthmus>", o->text.bytes};
    o->program = *o->host.program;
    o->program.sources = o->sources;
    *out = (isti_opened){&o->program, o};
    return IST_OK;
}

const isti_compiler isti_driver_compiler = {driver_find, driver_run, driver_open, driver_close};
