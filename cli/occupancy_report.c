#include "occupancy_report.h"

#include "json.h"

#include "base/checked.h"
#include "base/number.h"

#include <inttypes.h>
#include <string.h>

enum {
    BAR_WIDTH = 32,
    MOST_STEPS = 128 /* a multiprocessor has at most 64 warps, and so as many answers */
};

const char *const cli_sweep_names[] = {"threads", "registers", "shared"};

/* By ist_sm_resource. */
static const struct resource {
    const char *key, *words;
} resources[] = {
    {"warps", "warps"}, {"registers", "registers"}, {"shared_memory", "shared memory"}, {"blocks", "blocks"}};

/* The values of the swept option that give one answer. */
typedef struct step {
    uint64_t from, to;
    ist_occupancy result; /* at `to` */
    bool is_current;
} step;

typedef struct answer {
    ist_occupancy result;
    ist_kernel_info kernel; /* zeros without one */
    step steps[MOST_STEPS];
    size_t step_count;
} answer;

static ist_status ask(const cli_occupancy_subject *subject, const ist_occupancy_options *options,
                      ist_occupancy *out) {
    if (subject->kernel)
        return ist_kernel_occupancy(subject->kernel, options, out);
    if (subject->device)
        return ist_device_occupancy(subject->device, options, out);
    return ist_architecture_occupancy(subject->architecture, options, out);
}

static ist_status ask_at(const cli_occupancy_subject *subject, ist_occupancy_options options, cli_sweep swept,
                         uint64_t value, ist_occupancy *out) {
    if (swept == CLI_SWEEP_THREADS)
        options.block_size = (uint32_t)value;
    else if (swept == CLI_SWEEP_REGISTERS)
        options.registers = (uint32_t)value;
    else
        options.shared_bytes = value;
    return ask(subject, &options, out);
}

/* More registers or shared memory never give more blocks, so a step's end is found by bisection. */
static ist_status widen(const cli_occupancy_subject *subject, ist_occupancy_options options, cli_sweep swept,
                        uint64_t most, step *s) {
    while (s->to < most) {
        ist_occupancy tried;
        uint64_t middle = s->to + (most - s->to + 1) / 2;
        IST_TRY(ask_at(subject, options, swept, middle, &tried));
        if (tried.blocks_per_sm == s->result.blocks_per_sm)
            *s = (step){s->from, middle, tried};
        else
            most = middle - 1;
    }
    return IST_OK;
}

static ist_status sweep(const cli_occupancy_subject *subject, const cli_occupancy_request *request,
                        answer *a) {
    const ist_occupancy *at = &a->result;
    const uint64_t least[] = {1, 1, 0},
                   most[] = {at->max_block_size, at->max_registers, at->max_shared_bytes};
    const uint64_t current[] = {at->block_size, at->registers, request->options.shared_bytes};
    cli_sweep swept = request->sweep;
    ist_occupancy_options options = request->options;
    options.block_size = at->block_size;
    for (uint64_t from = least[swept]; from <= most[swept] && a->step_count < MOST_STEPS;) {
        step *s = &a->steps[a->step_count++];
        *s =
            (step){from, swept == CLI_SWEEP_THREADS ? isti_min(from + at->warp_size - 1, most[swept]) : from};
        IST_TRY(ask_at(subject, options, swept, s->to, &s->result));
        if (swept != CLI_SWEEP_THREADS)
            IST_TRY(widen(subject, options, swept, most[swept], s));
        s->is_current = s->from <= current[swept] && current[swept] <= s->to;
        from = s->to + 1;
    }
    return IST_OK;
}

static ist_status find_answer(const cli_occupancy_subject *subject, const cli_occupancy_request *request,
                              answer *a) {
    *a = (answer){0};
    IST_TRY(ask(subject, &request->options, &a->result));
    if (subject->kernel)
        IST_TRY(ist_kernel_describe(subject->kernel, &a->kernel));
    return request->sweep == CLI_NO_SWEEP ? IST_OK : sweep(subject, request, a);
}

static bool is_limiting(const ist_occupancy *result, size_t resource) {
    return result->blocks_allowed[resource] == result->blocks_per_sm;
}

/* Text */

static void print_limits(const ist_occupancy *result) {
    const char *separator = "";
    for (size_t i = 0; i < ISTI_LENGTH(resources); i++)
        if (is_limiting(result, i)) {
            printf("%s%s", separator, resources[i].words);
            separator = ", ";
        }
    putchar('\n');
}

static void print_room(const ist_occupancy *result) {
    const char *separator = "";
    for (size_t i = 0; i < ISTI_LENGTH(resources); i++)
        if (result->blocks_allowed[i] != UINT32_MAX) {
            printf("%s%" PRIu32 " by %s", separator, result->blocks_allowed[i], resources[i].words);
            separator = ", ";
        }
    putchar('\n');
}

static int print_kernel_name(const cli_occupancy_subject *subject, const answer *a) {
    return subject->program ? printf("%s/%s", subject->program, a->kernel.name)
                            : printf("%s", a->kernel.name);
}

static void print_block(const cli_occupancy_subject *subject, const answer *a) {
    const ist_occupancy *r = &a->result;
    if (subject->kernel) {
        fputs("Kernel              ", stdout);
        print_kernel_name(subject, a);
        printf(", with %" PRIu64 " bytes of local memory for each thread\n", a->kernel.local_bytes);
    }
    printf("Compute capability  %" PRIu32 ".%" PRIu32, r->architecture / 10, r->architecture % 10);
    if (subject->device)
        printf(" (%s)", ist_device_name(subject->device));
    printf("\nBlock               %" PRIu32 " threads", r->block_size);
    if (r->registers)
        printf(" of %" PRIu32 " registers", r->registers);
    printf(", %" PRIu64 " bytes of shared memory%s\n", r->shared_bytes,
           r->registers ? "" : ", registers not counted");
    if (r->allocated_shared_bytes > r->shared_bytes)
        printf("It takes            %" PRIu64
               " bytes of shared memory, after rounding and the driver's share\n",
               r->allocated_shared_bytes);
}

static void print_result(const ist_occupancy *r) {
    printf("Blocks per SM       %" PRIu32 "\n", r->blocks_per_sm);
    if (r->blocks_per_sm == 0)
        printf("Cannot launch       %s\n", r->reason);
    printf("Occupancy           %.3g%%, %" PRIu32 " of %" PRIu32 " warps\n", 100 * r->occupancy,
           r->warps_per_sm, r->max_warps_per_sm);
    fputs("Limited by          ", stdout);
    print_limits(r);
    fputs("Room for blocks     ", stdout);
    print_room(r);
    if (r->best_block_size)
        printf("Best block size     %" PRIu32 "\n", r->best_block_size);
    else
        puts("Best block size     none can launch");
}

static void print_chart(cli_sweep swept, const answer *a) {
    printf("\n%15s  blocks  warps  %-*s  limited by\n", cli_sweep_names[swept], BAR_WIDTH + 7, "occupancy");
    for (const step *s = a->steps; s < a->steps + a->step_count; s++) {
        char values[2 * ISTI_NUMBER_BYTES], *end = values, bar[BAR_WIDTH + 1] = "";
        if (swept != CLI_SWEEP_THREADS && s->from < s->to) {
            end = isti_print_unsigned(s->from, values);
            *end++ = '-';
        }
        isti_print_unsigned(s->to, end);
        const ist_occupancy *r = &s->result;
        memset(bar, '#', isti_divide_up((uint64_t)BAR_WIDTH * r->warps_per_sm, r->max_warps_per_sm));
        printf("%c %13s  %6" PRIu32 "  %5" PRIu32 "  %3.0f%% |%-*s|  ", s->is_current ? '>' : ' ', values,
               r->blocks_per_sm, r->warps_per_sm, 100 * r->occupancy, BAR_WIDTH, bar);
        print_limits(r);
    }
}

static void print_kernel_line(const cli_occupancy_subject *subject, const answer *a, int name_width) {
    const ist_occupancy *r = &a->result;
    int padding = name_width - print_kernel_name(subject, a);
    printf("%*s  %9" PRIu32 "  %5" PRIu64 "  %6" PRIu64 "  %7" PRIu32 "  %6" PRIu32 "  %8.0f%%  ", padding,
           "", r->registers, a->kernel.local_bytes, r->shared_bytes, r->block_size, r->blocks_per_sm,
           100 * r->occupancy);
    if (r->blocks_per_sm)
        print_limits(r);
    else
        puts(r->reason);
}

static ist_status print_kernels(const cli_occupancy_subject *kernels, size_t count,
                                const cli_occupancy_request *request) {
    answer a;
    size_t width = strlen("kernel");
    for (size_t i = 0; i < count; i++) {
        IST_TRY(ist_kernel_describe(kernels[i].kernel, &a.kernel));
        width = isti_max(width,
                         strlen(a.kernel.name) + (kernels[i].program ? strlen(kernels[i].program) + 1 : 0));
    }
    printf("%-*s  registers  local  shared  threads  blocks  occupancy  limited by\n", (int)width, "kernel");
    for (size_t i = 0; i < count; i++) {
        IST_TRY(find_answer(&kernels[i], request, &a));
        print_kernel_line(&kernels[i], &a, (int)width);
    }
    return IST_OK;
}

/* JSON */

static void put_unless(isti_json_writer *json, const char *key, uint64_t value, uint64_t none) {
    if (value == none)
        isti_json_put_string(json, key, NULL);
    else
        isti_json_put_unsigned(json, key, value);
}

static void put_fit(isti_json_writer *json, const ist_occupancy *r) {
    isti_json_put_unsigned(json, "blocks_per_sm", r->blocks_per_sm);
    isti_json_put_unsigned(json, "warps_per_sm", r->warps_per_sm);
    isti_json_put_double(json, "occupancy", r->occupancy);
    isti_json_begin_array(json, "limited_by");
    isti_json_keep_on_one_line(json);
    for (size_t i = 0; i < ISTI_LENGTH(resources); i++)
        if (is_limiting(r, i))
            isti_json_put_string(json, NULL, resources[i].key);
    isti_json_end(json);
}

static void put_sweep(isti_json_writer *json, const answer *a) {
    isti_json_begin_array(json, "sweep");
    for (const step *s = a->steps; s < a->steps + a->step_count; s++) {
        isti_json_begin_object(json, NULL);
        isti_json_keep_on_one_line(json);
        isti_json_put_unsigned(json, "from", s->from);
        isti_json_put_unsigned(json, "to", s->to);
        put_fit(json, &s->result);
        isti_json_end(json);
    }
    isti_json_end(json);
}

static ist_status put_answer(isti_json_writer *json, const cli_occupancy_subject *subject,
                             const cli_occupancy_request *request) {
    answer a;
    IST_TRY(find_answer(subject, request, &a));
    const ist_occupancy *r = &a.result;
    isti_json_begin_object(json, NULL);
    if (subject->kernel) {
        isti_json_put_string(json, "program", subject->program);
        isti_json_put_string(json, "kernel", a.kernel.name);
        isti_json_put_unsigned(json, "local_bytes", a.kernel.local_bytes);
    }
    if (subject->device)
        isti_json_put_string(json, "device", ist_device_name(subject->device));
    isti_json_put_unsigned(json, "architecture", r->architecture);
    isti_json_put_unsigned(json, "block_size", r->block_size);
    isti_json_put_unsigned(json, "registers", r->registers);
    isti_json_put_unsigned(json, "shared_bytes", r->shared_bytes);
    put_fit(json, r);
    isti_json_put_string(json, "reason", r->reason[0] ? r->reason : NULL);
    put_unless(json, "best_block_size", r->best_block_size, 0);
    isti_json_put_unsigned(json, "max_warps_per_sm", r->max_warps_per_sm);
    isti_json_put_unsigned(json, "allocated_registers", r->allocated_registers);
    isti_json_put_unsigned(json, "allocated_shared_bytes", r->allocated_shared_bytes);
    isti_json_begin_object(json, "blocks_allowed");
    isti_json_keep_on_one_line(json);
    for (size_t i = 0; i < ISTI_LENGTH(resources); i++)
        put_unless(json, resources[i].key, r->blocks_allowed[i], UINT32_MAX);
    isti_json_end(json);
    if (request->sweep != CLI_NO_SWEEP)
        put_sweep(json, &a);
    isti_json_end(json);
    return IST_OK;
}

static ist_status print_json(const cli_occupancy_subject *subjects, size_t count, bool is_list,
                             const cli_occupancy_request *request) {
    isti_json_writer json = {0};
    if (is_list)
        isti_json_begin_array(&json, NULL);
    for (size_t i = 0; i < count; i++) {
        ist_status status = put_answer(&json, &subjects[i], request);
        if (status != IST_OK) {
            isti_text_release(&json.text);
            return status;
        }
    }
    if (is_list)
        isti_json_end(&json);
    return cli_print_json(&json);
}

ist_status cli_report_occupancy(const cli_occupancy_subject *subject, const cli_occupancy_request *request) {
    if (request->is_json)
        return print_json(subject, 1, false, request);
    answer a;
    IST_TRY(find_answer(subject, request, &a));
    print_block(subject, &a);
    print_result(&a.result);
    if (request->sweep != CLI_NO_SWEEP)
        print_chart(request->sweep, &a);
    return IST_OK;
}

ist_status cli_report_kernels(const cli_occupancy_subject *kernels, size_t count,
                              const cli_occupancy_request *request) {
    return request->is_json ? print_json(kernels, count, true, request)
                            : print_kernels(kernels, count, request);
}
