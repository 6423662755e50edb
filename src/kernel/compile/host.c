/* The host's C compiler, which makes a shared object for `cpu` and `emu`. */
#include "base/float_mode.h"
#include "base/settings.h"
#include "kernel/compile/workspace.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM_SYMBOL "ist_compiled_program"
#define SYSTEM_PATH "/usr/bin:/bin"

/* The first three are those of ist_add_kernels(). C++ refuses what the -Werror flags name, and a source
 * should not compile here only to fail for a GPU. */
static const char *const own_flags[] = {"-fno-fast-math",
                                        "-ffp-contract=off",
                                        "-fno-math-errno",
                                        "-std=c11",
                                        "-O3",
                                        "-fPIC",
                                        "-shared",
                                        "-fvisibility=hidden",
                                        "-Wl,-z,defs",
                                        "-Werror=implicit-function-declaration",
                                        "-Werror=implicit-int",
                                        "-Werror=incompatible-pointer-types",
                                        "-Werror=int-conversion"};

/* A format, for the program's name. */
static const char head[] =
    "#include <isthmus/internal/host_program.h>\n"
    "ISTI_DEFINE_PROGRAM(__attribute__((visibility(\"default\"))), " PROGRAM_SYMBOL ", \"%s\", NULL, NULL)\n";

static bool is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool find_program(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    const char *folders = isti_setting("PATH");
    for (folders = folders ? folders : SYSTEM_PATH; *folders; folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX &&
            is_program(path))
            return true;
        folders += length;
    }
    return false;
}

static ist_status find_compiler(isti_tool *out) {
    const char *chosen = isti_setting("ISTHMUS_CC");
    if (chosen && !find_program(chosen, out->path))
        return ist_fail(IST_UNAVAILABLE,
                        "ISTHMUS_CC is '%.256s', which is no program; install gcc or clang, and give its "
                        "name or path alone",
                        chosen);
    if (!chosen && !find_program("cc", out->path) && !find_program("gcc", out->path) &&
        !find_program("clang", out->path))
        return ist_fail(IST_UNAVAILABLE,
                        "every device but cuda needs a C compiler, and PATH has no cc, gcc or clang; "
                        "install one, or give its path in ISTHMUS_CC");
    return IST_OK;
}

static ist_status host_find(const isti_request *request, isti_sha256 *hash, isti_tool *out) {
    (void)request;
    IST_TRY(find_compiler(out));
    char c_library[64] = "";
#ifdef _CS_GNU_LIBC_VERSION
    confstr(_CS_GNU_LIBC_VERSION, c_library, sizeof c_library);
#endif
    isti_sha256_add_text(hash, c_library);
    isti_hash_tool(hash, out->path, own_flags, ISTI_LENGTH(own_flags));
    return IST_OK;
}

static void list_arguments(const char *compiler, const ist_compile_options *options, const char *workspace,
                           isti_command *out) {
    isti_command_join(out, compiler, "", "");
    isti_command_add(out, own_flags, ISTI_LENGTH(own_flags));
    isti_command_join(out, options->is_debug ? "-g" : "-DNDEBUG", "", "");
    isti_command_join(out, "-ffile-prefix-map=", workspace, "=.");
    isti_command_join(out, "-ffile-prefix-map=", workspace, "/source/=");
    isti_command_add_folders(out, workspace, options);
    isti_command_join(out, "", workspace, "/main.c");
    isti_command_join(out, "-o", workspace, "/code.so");
    isti_command_add(out, options->host_flags, options->host_flag_count);
    isti_command_join(out, "-lm", "", "");
}

/* The log is read in English, and the cache must know every folder that is searched. A program with more
 * rights than its user passes on none of the user's settings. */
static void list_environment(const char *compiler, const char *workspace, isti_command *out) {
    static const char *const dropped[] = {
        "LC_ALL=", "TMPDIR=", "PATH=", "CPATH=", "C_INCLUDE_PATH=", "DEPENDENCIES_OUTPUT="};
    for (char **setting = environ; setting && *setting; setting++) {
        bool is_kept = !getauxval(AT_SECURE);
        for (size_t i = 0; i < ISTI_LENGTH(dropped); i++)
            is_kept &= strncmp(*setting, dropped[i], strlen(dropped[i])) != 0;
        if (is_kept)
            isti_command_join(out, *setting, "", "");
    }
    isti_command_join(out, "LC_ALL=C", "", "");
    isti_command_join(out, "TMPDIR=", workspace, "");
    /* gcc looks for its assembler and linker only here. */
    const char *own = isti_setting("PATH");
    char more[PATH_MAX + sizeof ":" SYSTEM_PATH];
    snprintf(more, sizeof more, "%s%.*s:" SYSTEM_PATH, own ? ":" : "",
             (int)(strrchr(compiler, '/') - compiler), compiler);
    isti_command_join(out, "PATH=", own ? own : "", more);
}

/* Returns an errno. The compiler gets no input, writes to the log, and can wait for its own children. */
static int start(char **arguments, char **environment, const char *log, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, children;
    sigemptyset(&none);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &children);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT,
                                                 S_IRUSR | S_IWUSR);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif
    if (!error)
        error = posix_spawn(child, arguments[0], &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* The table of sections ends the file. The loader would take a part of one, and fault. */
static bool is_whole(const isti_text *code) {
    ElfW(Ehdr) file;
    if (code->length < sizeof file)
        return false;
    memcpy(&file, code->bytes, sizeof file);
    return memcmp(file.e_ident, ELFMAG, SELFMAG) == 0 && file.e_type == ET_DYN &&
           file.e_shoff <= code->length &&
           (size_t)file.e_shnum * file.e_shentsize <= code->length - file.e_shoff;
}

/* A compiler that runs out of room ends as it does for a mistake. It may have had none for its complaint, and
 * has removed its files since. */
static ist_status check_had_room(const char *compiler, const char *workspace, const char *log) {
    static const char *const causes[] = {"No space left on device", "Disk quota exceeded"};
    const uint64_t little_bytes = 1 << 20;
    struct statvfs disk;
    bool is_full =
        statvfs(workspace, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < little_bytes;
    for (size_t k = 0; k < ISTI_LENGTH(causes); k++)
        if (is_full || strstr(log, causes[k]))
            return ist_fail(IST_IO_ERROR, "%.256s cannot write in %.256s (TMPDIR chooses the folder): %s",
                            compiler, isti_scratch_folder(), causes[k]);
    return IST_OK;
}

/* Reads what it made from the workspace's file code.so, whatever its form. */
static ist_status execute(isti_command *arguments, isti_command *environment, const char *workspace,
                          isti_product *out) {
    char **words = NULL, **settings = NULL, log[PATH_MAX];
    IST_TRY(isti_command_finish(arguments, &words));
    IST_TRY(isti_command_finish(environment, &settings));
    snprintf(log, sizeof log, "%s/log", workspace);
    pid_t child = 0;
    int error = start(words, settings, log, &child), ending = 0;
    if (error)
        return ist_fail(error == ENOMEM ? IST_OUT_OF_MEMORY : IST_UNAVAILABLE, "cannot start %.256s: %s",
                        words[0], strerror(error));
    /* If the program ignores SIGCHLD or reaps every child, the ending is lost and only the output tells. */
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;
    IST_TRY(isti_workspace_read(workspace, "log", &out->log));
    if (WIFSIGNALED(ending))
        return ist_fail(IST_UNAVAILABLE, "%.256s was ended by signal %d", words[0], WTERMSIG(ending));
    if (WEXITSTATUS(ending) != 0)
        IST_TRY(check_had_room(words[0], workspace, isti_text_string(&out->log)));
    if (WEXITSTATUS(ending) != 0 || isti_workspace_read(workspace, "code.so", &out->code) != IST_OK)
        return ist_fail(IST_BAD_DATA, "%.256s made no code", words[0]);
    return IST_OK;
}

static ist_status host_run(const isti_tool *tool, const isti_request *request, const char *workspace,
                           isti_product *out) {
    isti_text text = {0};
    isti_text_print(&text, head, request->options.name);
    isti_request_print(request, "source/", &text);
    isti_command arguments = {0}, environment = {0};
    list_arguments(tool->path, &request->options, workspace, &arguments);
    list_environment(tool->path, workspace, &environment);
    ist_status status = isti_workspace_write(workspace, "main.c", &text);
    if (status == IST_OK)
        status = execute(&arguments, &environment, workspace, out);
    if (status == IST_OK && !is_whole(&out->code))
        status = ist_fail(IST_BAD_DATA, "%.256s made no code", tool->path);
    isti_command_release(&environment);
    isti_command_release(&arguments);
    isti_text_release(&text);
    return status;
}

ist_status isti_host_expand_opencl(const isti_text *source, isti_product *out) {
    static const char *const flags[] = {"-E",        "-std=c11", "-undef",
                                        "-nostdinc", "-w",       "-D__OPENCL_C_VERSION__=120"};
    isti_tool tool;
    char workspace[ISTI_WORKSPACE_BYTES];
    IST_TRY(find_compiler(&tool));
    IST_TRY(isti_workspace_create(workspace));
    isti_command arguments = {0}, environment = {0};
    isti_command_join(&arguments, tool.path, "", "");
    isti_command_add(&arguments, flags, ISTI_LENGTH(flags));
    isti_command_join(&arguments, "", workspace, "/main.c");
    isti_command_join(&arguments, "-o", workspace, "/code.so");
    list_environment(tool.path, workspace, &environment);
    ist_status status = isti_workspace_write(workspace, "main.c", source);
    if (status == IST_OK)
        status = execute(&arguments, &environment, workspace, out);
    isti_workspace_hide(workspace, &out->code); /* it would defeat the driver's cache */
    isti_workspace_remove(workspace);
    isti_command_release(&environment);
    isti_command_release(&arguments);
    return status;
}

static ist_status load(const char *workspace, const char *name, isti_opened *out) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", workspace, name);
    /* With -ffast-math, the code may have a constructor that changes the mode. */
    isti_float_mode mode = isti_float_mode_reset();
    out->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    isti_float_mode_restore(mode);
    struct statvfs system;
    if (!out->handle && statvfs(workspace, &system) == 0 && (system.f_flag & ST_NOEXEC))
        return ist_fail(IST_UNAVAILABLE,
                        "no code may run from %.256s; set TMPDIR to a folder that is not mounted noexec",
                        isti_scratch_folder());
    if (!out->handle)
        return ist_fail(IST_UNAVAILABLE, "its code does not load: %s", dlerror());
    void *address = dlsym(out->handle, PROGRAM_SYMBOL);
    if (!address) {
        dlclose(out->handle);
        return ist_fail(IST_BAD_DATA, "its code lacks " PROGRAM_SYMBOL);
    }
    const ist_program *(*get)(void);
    memcpy(&get, &address, sizeof get);
    out->program = get();
    return IST_OK;
}

/* What runs is a private copy of the bytes that were checked, so nothing that happens to the cache can harm
 * it. The loader knows a library by its path, which the key keeps apart from that of any other code. */
static ist_status host_open(const isti_request *request, const char *key, isti_product *product,
                            isti_opened *out) {
    (void)request;
    char workspace[ISTI_WORKSPACE_BYTES];
    IST_TRY(isti_workspace_create(workspace));
    ist_status status = isti_workspace_write(workspace, key, &product->code);
    if (status == IST_OK)
        status = load(workspace, key, out);
    isti_workspace_remove(workspace);
    return status;
}

static void host_close(isti_opened opened) {
    dlclose(opened.handle);
}

const isti_compiler isti_host_compiler = {host_find, host_run, host_open, host_close};
