/* Around a call into the library: the GIL, Ctrl-C, exceptions and warnings. */
#include "binding.h"

#include "base/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

/* Taking the GIL can cost another thread's whole turn of 5 ms. */
#define SECONDS_BETWEEN_LOOKS 0.05

/* Calls a function of isthmus._errors, and drops the arguments. */
static bool tell(const char *function, PyObject *arguments) {
    PyObject *errors = arguments ? PyImport_ImportModule("isthmus._errors") : NULL;
    PyObject *result = errors ? PyObject_CallMethod(errors, function, "O", arguments) : NULL;
    Py_XDECREF(result);
    Py_XDECREF(errors);
    Py_XDECREF(arguments);
    return result != NULL;
}

bool istp_check(ist_status status) {
    if (status != IST_OK)
        tell("raise_failure", Py_BuildValue("(iN)", (int)status, istp_from_text(ist_last_error())));
    return status == IST_OK;
}

static int warn_now(void *message) {
    if (!tell("warn_of_misuse", Py_BuildValue("(N)", istp_from_text(message))))
        PyErr_WriteUnraisable(NULL); /* the code that was interrupted has nothing to do with it */
    free(message);
    return 0;
}

/* It is called on any thread, often from a deleter, so the main thread warns. */
void istp_warn_of_misuse(void *Py_UNUSED(context), const char *message) {
    char *copy = Py_IsInitialized() ? strdup(message) : NULL;
    if (copy && Py_AddPendingCall(warn_now, copy) != 0)
        free(copy);
}

istp_pause istp_pause_begin(void) {
    return (istp_pause){PyEval_SaveThread()};
}

/* No other thread runs Python's signal handlers. And one that asks for the GIL as the interpreter ends is
 * killed on the spot, while the library's workers still use its stack. */
static bool is_main_thread(void) {
    return syscall(SYS_gettid) == getpid();
}

bool istp_heed_signals(void *context, uint64_t Py_UNUSED(done), uint64_t Py_UNUSED(total)) {
    istp_pause *pause = context;
    double time = isti_seconds();
    if (pause->is_interrupted || time < pause->next_look)
        return !pause->is_interrupted;
    if (pause->next_look > 0 && is_main_thread()) {
        PyEval_RestoreThread(pause->thread);
        pause->is_interrupted = PyErr_CheckSignals() != 0;
        pause->thread = PyEval_SaveThread();
    }
    pause->next_look = time + SECONDS_BETWEEN_LOOKS;
    return !pause->is_interrupted;
}

bool istp_pause_end(istp_pause *pause, ist_status status) {
    PyEval_RestoreThread(pause->thread);
    return !pause->is_interrupted && istp_check(status);
}

PyObject *istp_pause_end_none(istp_pause *pause, ist_status status) {
    return istp_pause_end(pause, status) ? Py_NewRef(Py_None) : NULL;
}

/* A handler may have raised when nothing was left to cancel. */
PyObject *istp_pause_end_handle(istp_pause *pause, ist_status status, istp_owner made) {
    if (pause->is_interrupted && status == IST_OK && made.pointer)
        made.kind->release(&made);
    return istp_pause_end(pause, status) ? istp_handle_new(made) : NULL;
}
