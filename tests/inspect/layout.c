/* The layout check, against a kernel source that sees other declarations than this file. */
#include "inspect/layout_records.h"
#include "inspect/rig.h"

IST_DECLARE_PROGRAM(layout_test_program);

/* The message has the device's name between the two texts. */
static void check_named(ist_module *module, const ist_type *record, const char *before, const char *after) {
    char expected[256];
    snprintf(expected, sizeof expected, "%s on %s%s", before, ist_device_name(device), after);
    CHECK_FAILS(ist_module_check_layout(module, record, stream), IST_BAD_DATA, expected);
}

static void check_module(ist_module *module) {
    CHECK_OK(ist_module_check_layout(module, IST_TYPE(chain), stream));
    CHECK_OK(ist_module_check_layout(module, IST_TYPE(train), NULL));
    check_named(module, IST_TYPE(shifted), "shifted.mass is at byte 4", ", and 8 on the host");
    check_named(module, IST_TYPE(trimmed), "trimmed has a size of 12", ", and 16 on the host");
    check_named(module, IST_TYPE(aligned), "aligned is aligned to 16", ", and 8 on the host");
    check_named(module, IST_TYPE(branch), "branch.leaves.triangles is int32", ", and int64 on the host");
    check_named(module, IST_TYPE(longer), "longer.values has an array length of 4", ", and 3 on the host");
    check_named(module, IST_TYPE(swapped), "swapped has the field 'right'", " where the host has 'left'");
    check_named(module, IST_TYPE(more), "more has a field 'b'", " that the host lacks");
    check_named(module, IST_TYPE(fewer), "fewer lacks the field 'b'", "");
    CHECK_FAILS(ist_module_check_layout(module, IST_TYPE(face), stream), IST_INVALID_ARGUMENT,
                "needs the line IST_LAYOUT_KERNEL(face)");
    CHECK_FAILS(ist_module_check_layout(module, IST_TYPE(float), stream), IST_INVALID_ARGUMENT, "no record");
}

static void a_built_in_kernel_names_the_first_difference(void) {
    ist_module *module = NULL;
    CHECK_OK(ist_module_load(device, layout_test_program(), &module));
    check_module(module);
}

/* The CPU would run the same code as emu. */
static void so_does_one_that_is_compiled_at_run_time(void) {
    if (device == ist_device_cpu())
        return;
    const char *folder = KERNEL_FOLDER, *quickly = "-O0", *own = "own";
    ist_compile_options options = {
        .include_folders = &folder, .include_folder_count = 1, .host_flags = &quickly, .host_flag_count = 1};
    ist_module *module = NULL;
    setenv("ISTHMUS_CACHE", "off", 1);
    CHECK_OK(ist_module_compile(device, "#include \"layout_kernels.c\"\n", &options, &module));
    check_module(module);
    if (!is_of_backend(device, "cuda"))
        return;
    options.language = IST_LANGUAGE_CUDA;
    options.kernels = &own;
    options.kernel_count = 1;
    CHECK_OK(ist_module_compile(
        device, "#include \"layout_kernels.c\"\n__global__ void own(chain *c) { c->tag = 1; }\n", &options,
        &module));
    check_module(module);
}

void test_layouts(void) {
    RUN(a_built_in_kernel_names_the_first_difference);
    RUN(so_does_one_that_is_compiled_at_run_time);
}
