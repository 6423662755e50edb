/* Modules. A program is loaded once on each device and stays, so that a queued launch never loses its code
 * and a second load only walks a short list. */
#include <isthmus/profiler.h>
#include <isthmus/type.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "kernel/compile/driver.h"
#include "kernel/occupancy.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Never changes once it is listed. */
struct ist_module {
    ist_module *next;
    ist_device *device;
    const ist_program *program;
    char *code; /* if it was compiled for this module */
    size_t kernel_count;
    ist_kernel kernels[];
};

/* Keeps threads from compiling one program side by side. Readers of a list need no lock. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static void unlock_in_child(void) {
    pthread_mutex_init(&loading, NULL);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, unlock_in_child);
}

static ist_module *find_loaded(const ist_device *device, const ist_program *program) {
    ist_module *module = __atomic_load_n(program->modules, __ATOMIC_ACQUIRE);
    while (module && module->device != device)
        module = module->next;
    return module;
}

static ist_status count_entries(const ist_program *program, size_t *count) {
    IST_TRY(ISTI_CHECK_RESERVED(program, ist_program));
    for (const ist_program_entry *entry = program->entries; entry; entry = entry->next, ++*count)
        IST_TRY(ISTI_CHECK_RESERVED(entry, ist_program_entry));
    return IST_OK;
}

static ist_status load_kernels(ist_module *module) {
    ist_device *device = module->device;
    for (const ist_program_entry *entry = module->program->entries; entry; entry = entry->next) {
        ist_kernel *kernel = &module->kernels[module->kernel_count++];
        *kernel = (ist_kernel){device, entry, ISTI_MAX_BLOCK_SIZE};
        if (entry->takes_grid)
            isti_kernel_share(kernel, entry->static_shared_bytes, ISTI_HOST_SHARED_BYTES);
        if (!entry->parameters)
            IST_TRY(ist_type_intern(entry->arguments, &kernel->arguments));
    }
    if (device->backend->load) {
        ist_profiler_push("load kernels on %s", device->name);
        isti_load request = {device, module->program, module->kernels, module->kernel_count,
                             module->program->cuda_image};
        ist_status status = device->backend->takes_source ? isti_load_from_source(&request, &module->code)
                                                          : device->backend->load(&request);
        ist_profiler_pop();
        IST_TRY(status);
    }
    isti_choose_block_sizes(device, module->kernels, module->kernel_count);
    return IST_OK;
}

static ist_status load(ist_device *device, const ist_program *program, ist_module **out) {
    size_t count = 0;
    IST_TRY(count_entries(program, &count));
    ist_module *module = isti_new(1, sizeof *module + count * sizeof(ist_kernel), "a module");
    if (!module)
        return IST_OUT_OF_MEMORY;
    module->next = *program->modules;
    module->device = device;
    module->program = program;
    ist_status status = load_kernels(module);
    if (status != IST_OK) {
        free(module);
        return status;
    }
    __atomic_store_n(program->modules, module, __ATOMIC_RELEASE);
    *out = module;
    return IST_OK;
}

ist_status ist_module_load(ist_device *device, const ist_program *program, ist_module **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(program);
    ISTI_REQUIRE(out);
    IST_TRY(isti_device_check(device));
    *out = find_loaded(device, program);
    if (*out)
        return IST_OK;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&loading);
    *out = find_loaded(device, program);
    ist_status status = *out ? IST_OK : load(device, program, out);
    pthread_mutex_unlock(&loading);
    return status;
}

/* The program owns the module. */
void ist_module_release(ist_module *module) {
    (void)module;
}

ist_status ist_module_find(ist_module *module, const char *name, ist_kernel **out) {
    ISTI_REQUIRE(module);
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(out);
    for (size_t i = 0; i < module->kernel_count; i++)
        if (strcmp(module->kernels[i].entry->name, name) == 0) {
            *out = &module->kernels[i];
            return IST_OK;
        }
    char names[ISTI_MESSAGE_BYTES] = "none";
    size_t length = 0;
    for (size_t i = 0; i < module->kernel_count && length < sizeof names; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                                   module->kernels[i].entry->name);
    return ist_fail(IST_INVALID_ARGUMENT, "program '%s' has no kernel '%.128s'; it has %s",
                    module->program->name, name, names);
}

ist_kernel *ist_module_kernel(ist_module *module, size_t index) {
    return module && index < module->kernel_count ? &module->kernels[index] : NULL;
}

ist_status ist_kernel_load(ist_device *device, const ist_program *program, const char *name,
                           ist_kernel **out) {
    ist_module *module = NULL;
    IST_TRY(ist_module_load(device, program, &module));
    return ist_module_find(module, name, out);
}
