/* Every form that a spec may use. Each is defined beside its resource. */
#include "memory/form.h"

#include "base/internal.h"

#define UPSTREAMS(X) X(host) X(pinned) X(managed) X(driver_pool)

#define CACHES(X) X(pool) X(buddy) X(arena) X(bins) X(contiguous)

#define ADAPTORS(X)                                                                                          \
    X(buffer) X(callbacks) X(aligned) X(limit) X(retry) X(route) X(fallback) X(identity) X(terminal)

#define INSTRUMENTS(X) X(stats) X(log) X(trace) X(debug) X(fail)

#define FORMS(X) UPSTREAMS(X) CACHES(X) ADAPTORS(X) INSTRUMENTS(X)

#define DECLARE(name) extern const isti_form isti_##name##_form;
FORMS(DECLARE)

#define LIST(name) &isti_##name##_form,
static const isti_form *const forms[] = {FORMS(LIST)};

const isti_form *isti_form_at(size_t index) {
    return index < ISTI_LENGTH(forms) ? forms[index] : NULL;
}
