/* What the files of the module isthmus._core share. It uses Python's stable ABI, and reaches devices, memory
 * and kernels through the public API.
 *
 * Its functions take positional arguments that the package has checked, and _core.pyi declares them. */
#ifndef ISTP_BINDING_H
#define ISTP_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include <stdlib.h>
#include <string.h>

/* handle.c
 *
 * An owner holds one object of the library, and counts its references by itself, so that another library's
 * deleter may drop it on any thread, without the GIL, or after Python has ended. A Handle is Python's
 * reference to one. */

typedef struct istp_owner istp_owner;

typedef struct istp_kind {
    const char *name;
    void (*release)(istp_owner *owner);  /* null if there is nothing to release */
    ist_ref (*ref)(const void *pointer); /* of a container, and else null */
    bool release_is_slow;                /* other Python threads should run meanwhile */
    bool is_foreign;                     /* its memory is freed by rules that are not the library's */
} istp_kind;

#define ISTP_MAX_NEEDS 3

struct istp_owner {
    _Atomic size_t references;
    const istp_kind *kind;
    void *pointer;
    size_t bytes;                      /* of a block */
    istp_owner *needs[ISTP_MAX_NEEDS]; /* each is null, or outlives the release */
    PyObject *kept;                    /* likewise */
    istp_owner *next_ended;
};

/* Gives a Handle of a copy of `owner`, which retains what that needs and keeps. If it fails, it releases the
 * pointer. */
PyObject *istp_handle_new(istp_owner owner);

/* Borrows a Handle's owner. A null kind takes any. It gives null and an exception for any other object. */
istp_owner *istp_owner_of(PyObject *object, const istp_kind *kind);

istp_owner *istp_owner_retain(istp_owner *owner);

/* Needs no GIL. Null is ignored. */
void istp_owner_release(void *owner);

static inline void *istp_pointer(const istp_owner *owner) {
    return owner ? owner->pointer : NULL;
}

/* Converters for "O&". None gives null, which the library refuses or takes for a default. */

int istp_convert_owner(PyObject *object, const istp_kind *kind, istp_owner **out);
int istp_convert_pointer(PyObject *object, const istp_kind *kind, void *out);

/* Declares the kind istp_NAME, istp_to_NAME for its pointer, and istp_to_NAME_owner for its owner. */
#define ISTP_DECLARE_KIND(name)                                                                              \
    extern const istp_kind istp_##name;                                                                      \
    __attribute__((unused)) static inline int istp_to_##name(PyObject *handle, void *out) {                  \
        return istp_convert_pointer(handle, &istp_##name, out);                                              \
    }                                                                                                        \
    __attribute__((unused)) static inline int istp_to_##name##_owner(PyObject *handle, void *out) {          \
        return istp_convert_owner(handle, &istp_##name, out);                                                \
    }

ISTP_DECLARE_KIND(device)
ISTP_DECLARE_KIND(stream)
ISTP_DECLARE_KIND(resource)
ISTP_DECLARE_KIND(type)
ISTP_DECLARE_KIND(array)
ISTP_DECLARE_KIND(image)
ISTP_DECLARE_KIND(jagged)
ISTP_DECLARE_KIND(mesh)
ISTP_DECLARE_KIND(kernel)

/* convert.c */

int istp_to_owner(PyObject *handle, void *out); /* of any kind */
int istp_to_address(PyObject *integer, void *out);
int istp_to_size(PyObject *integer, void *out); /* a uint64_t or a size_t */

/* An ist_ref, from a container's Handle, or from (type, address, count). */
int istp_to_ref(PyObject *object, void *out);

/* An ist_part, from (what istp_to_ref takes, path or None), or from (type, address, count, components,
 * stride). The path lasts as long as the tuple. */
int istp_to_part(PyObject *tuple, void *out);

/* An ist_triples, from the second of those forms. */
int istp_to_triples(PyObject *tuple, void *out);

/* The texts last as long as their list, and `items` is released with free(). Start with all zeros. */
typedef struct istp_strings {
    const char **items;
    size_t count;
} istp_strings;

/* From a list of bytes. */
int istp_to_strings(PyObject *list, void *out);

/* An ist_device_list, from a tuple of Handles, which may be empty. */
int istp_to_device_list(PyObject *tuple, void *out);

/* An ist_voxel_grid, from (size, spacing, origin). */
int istp_to_grid(PyObject *tuple, void *out);

/* An ist_array_options, from (preferred device, label, host resource, device resource, leaves_unset). */
int istp_to_array_options(PyObject *tuple, void *out);

/* Converters for "N". A null pointer gives None. */

PyObject *istp_from_text(const char *text); /* bytes that are no UTF-8 are replaced */
PyObject *istp_from_device(ist_device *device);
PyObject *istp_from_type(const ist_type *type);             /* it is interned first */
PyObject *istp_from_location(const ist_location *location); /* (words, device, is_preferred) */

/* Appends a new reference, which may be null after a failure, and drops it. */
bool istp_append(PyObject *list, PyObject *item);

/* calls.c */

/* Raises the package's exception for a failure, with the thread's message. It gives whether all is well. */
bool istp_check(ist_status status);

/* A stretch in which other Python threads run:
 *
 *     istp_pause pause = istp_pause_begin();
 *     options.progress = istp_heed_signals;
 *     options.progress_context = &pause;
 *     return istp_pause_end_none(&pause, ist_mesh_prepare(mesh, device, &options));
 */
typedef struct istp_pause {
    PyThreadState *thread;
    double next_look; /* at the signals */
    bool is_interrupted;
} istp_pause;

istp_pause istp_pause_begin(void);

/* An ist_progress_function that runs Python's signal handlers, and cancels if one raises. */
bool istp_heed_signals(void *pause, uint64_t done, uint64_t total);

/* Takes the GIL back, and ends as istp_check does. */
bool istp_pause_end(istp_pause *pause, ist_status status);

/* The same for a function that returns None. */
PyObject *istp_pause_end_none(istp_pause *pause, ist_status status);

/* The same for one that returns a Handle of what the call made. Keep the status in a variable first, since
 * the order in which arguments are evaluated is open. */
PyObject *istp_pause_end_handle(istp_pause *pause, ist_status status, istp_owner made);

/* Each file lists its functions in a table that module.c adds. */
#define ISTP_FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments)
#define ISTP_ENTRY(name)                                                                                     \
    { #name, name, METH_VARARGS, NULL }

bool istp_add_handle_type(PyObject *module);
bool istp_add_exporter_type(PyObject *module);
void istp_warn_of_misuse(void *context, const char *message);

#endif
