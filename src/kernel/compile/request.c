#include "kernel/compile/request.h"

#include "base/failure.h"
#include "kernel/compile/headers.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define MAX_LIST_LENGTH 4096
#define MAX_NAME_BYTES 255

static ist_status check_list(const void *items, size_t count, const char *list) {
    if (count > MAX_LIST_LENGTH)
        return ist_fail(IST_OVER_LIMIT, "there are %zu %s, but at most %d are allowed", count, list,
                        MAX_LIST_LENGTH);
    return count && !items ? ist_fail(IST_INVALID_ARGUMENT, "'%s' is null, but its count is %zu", list, count)
                           : IST_OK;
}

static ist_status check_strings(const char *const *strings, size_t count, const char *list) {
    IST_TRY(check_list(strings, count, list));
    for (size_t i = 0; i < count; i++)
        if (!strings[i] || !*strings[i] || strpbrk(strings[i], "\r\n"))
            return ist_fail(IST_INVALID_ARGUMENT, "%s[%zu] is null, empty or more than a line", list, i);
    return IST_OK;
}

/* The cache would not see the files that such a flag brings in. */
static ist_status check_flags(const char *const *flags, size_t count, const char *list) {
    static const char *const refused[] = {"-I",         "-include",  "-imacros",      "-isystem", "-iquote",
                                          "-idirafter", "--include", "--pre-include", "@"};
    IST_TRY(check_strings(flags, count, list));
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < ISTI_LENGTH(refused); k++)
            if (strncmp(flags[i], refused[k], strlen(refused[k])) == 0)
                return ist_fail(IST_INVALID_ARGUMENT,
                                "%s[%zu] is '%.128s', but files come only from include_folders and #include",
                                list, i, flags[i]);
    return IST_OK;
}

/* A name becomes a file in the workspace, and stands between quotes in C. */
static bool is_file_name(const char *name) {
    if (!name || strlen(name) > MAX_NAME_BYTES || strpbrk(name, "\"\\?\r\n"))
        return false;
    for (;; name++) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return false;
        name += length;
        if (!*name)
            return true;
    }
}

static ist_status check_file_name(const char *name) {
    if (!is_file_name(name))
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "'%.300s' cannot name a source or a header; a name is a relative path of at most %d bytes, "
            "without '.' or '..' as a part, and without quotes, backslashes or question marks",
            name ? name : "(null)", MAX_NAME_BYTES);
    for (const ist_header *own = isti_headers; own->name; own++)
        if (strcmp(strchr(own->name, '/') + 1, name) == 0)
            return ist_fail(IST_INVALID_ARGUMENT, "the name '%s' is that of a header of the library", name);
    return IST_OK;
}

static ist_status check_files(const ist_compile_options *options) {
    IST_TRY(check_file_name(options->name));
    IST_TRY(check_list(options->headers, options->header_count, "headers"));
    for (size_t i = 0; i < options->header_count; i++) {
        const ist_header *header = &options->headers[i];
        IST_TRY(check_file_name(header->name));
        if (!header->text)
            return ist_fail(IST_INVALID_ARGUMENT, "the text of header '%s' is null", header->name);
        for (size_t k = 0; k <= i; k++)
            if (strcmp(header->name, k < i ? options->headers[k].name : options->name) == 0)
                return ist_fail(IST_INVALID_ARGUMENT, "two texts are named '%s'", header->name);
    }
    return check_strings(options->include_folders, options->include_folder_count, "include_folders");
}

static ist_status check_language(const ist_compile_options *options, isti_nvrtc_target target) {
    IST_TRY(check_strings(options->kernels, options->kernel_count, "kernels"));
    if (options->language == IST_LANGUAGE_PORTABLE)
        return options->kernel_count
                   ? ist_fail(IST_INVALID_ARGUMENT,
                              "'kernels' is for IST_LANGUAGE_CUDA; a portable source lists its own")
                   : IST_OK;
    if (options->language != IST_LANGUAGE_CUDA)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is no ist_language", (int)options->language);
    if (options->kernel_count == 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "name the __global__ functions of a CUDA C++ source in 'kernels'");
    if (target.architecture == 0)
        return ist_fail(
            IST_UNAVAILABLE,
            "CUDA C++ runs on cuda only; the other devices need portable source, with IST_KERNEL");
    return IST_OK;
}

static ist_status print_substitutions(const ist_compile_options *options, isti_text *out) {
    const ist_substitution *all = options->substitutions;
    IST_TRY(check_list(all, options->substitution_count, "substitutions"));
    for (size_t i = 0; i < options->substitution_count; i++) {
        IST_TRY(isti_substitution_print(&all[i], out));
        for (size_t k = 0; k < i; k++)
            if (strcmp(all[i].name, all[k].name) == 0)
                return ist_fail(IST_INVALID_ARGUMENT, "'%.128s' is substituted twice", all[i].name);
    }
    return isti_text_check(out, "the substitutions");
}

ist_status isti_request_make(const char *source, const ist_compile_options *given, isti_nvrtc_target target,
                             isti_request *request) {
    ist_compile_options *options = &request->options;
    request->source = source;
    request->target = target;
    if (given)
        *options = *given;
    if (!options->name)
        options->name = options->language == IST_LANGUAGE_CUDA ? "kernel.cu" : "kernel.c";
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_compile_options));
    IST_TRY(check_files(options));
    IST_TRY(check_flags(options->host_flags, options->host_flag_count, "host_flags"));
    IST_TRY(check_flags(options->cuda_flags, options->cuda_flag_count, "cuda_flags"));
    IST_TRY(print_substitutions(options, &request->substitutions));
    return check_language(options, target);
}

static void hash_strings(isti_sha256 *hash, const char *const *strings, size_t count) {
    isti_sha256_add_number(hash, count);
    for (size_t i = 0; i < count; i++)
        isti_sha256_add_text(hash, strings[i]);
}

void isti_hash_tool(isti_sha256 *hash, const char *path, const char *const *flags, size_t flag_count) {
    struct stat file = {0};
    stat(path, &file);
    isti_sha256_add_text(hash, path);
    isti_sha256_add_number(hash, (uint64_t)file.st_size);
    isti_sha256_add_number(hash, (uint64_t)file.st_mtim.tv_sec);
    isti_sha256_add_number(hash, (uint64_t)file.st_mtim.tv_nsec);
    hash_strings(hash, flags, flag_count);
}

/* Machines may share a cache, but not the code of -march=native. */
static void hash_host(isti_sha256 *hash, const ist_compile_options *options) {
    struct utsname system = {0};
    uname(&system);
    isti_sha256_add_text(hash, system.machine);
    hash_strings(hash, options->host_flags, options->host_flag_count);
    for (size_t i = 0; i < options->host_flag_count; i++)
        if (strstr(options->host_flags[i], "=native"))
            isti_sha256_add_text(hash, system.nodename);
}

void isti_request_hash(const isti_request *request, isti_sha256 *hash) {
    const ist_compile_options *options = &request->options;
    isti_sha256_add_text(hash, IST_VERSION);
    isti_sha256_add_text(hash, isti_headers_digest);
    isti_sha256_add_number(hash, request->target.architecture);
    isti_sha256_add_number(hash, options->language);
    isti_sha256_add_number(hash, options->is_debug);
    isti_sha256_add_text(hash, options->name);
    isti_sha256_add_text(hash, request->source);
    isti_sha256_add_text(hash, isti_text_string(&request->substitutions));
    isti_sha256_add_number(hash, options->header_count);
    for (size_t i = 0; i < options->header_count; i++) {
        isti_sha256_add_text(hash, options->headers[i].name);
        isti_sha256_add_text(hash, options->headers[i].text);
    }
    hash_strings(hash, options->include_folders, options->include_folder_count);
    hash_strings(hash, options->kernels, options->kernel_count);
    if (request->target.architecture)
        hash_strings(hash, options->cuda_flags, options->cuda_flag_count);
    else
        hash_host(hash, options);
}

/* The prelude comes first, so that a substitution named T cannot change it. */
void isti_request_print(const isti_request *request, const char *folder, isti_text *out) {
    isti_text_print(out,
                    "#include <isthmus/prelude.h>\n#line 1 \"<substitutions>\"\n%s#line 1 "
                    "\"<isthmus>\"\n#include \"%s%s\"\n",
                    isti_text_string(&request->substitutions), folder, request->options.name);
}
