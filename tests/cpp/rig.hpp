/* The C tests' harness, and what C++ tests add to it. */
#ifndef TESTS_CPP_RIG_HPP
#define TESTS_CPP_RIG_HPP

#include <isthmus/isthmus.hpp>

#include <string>

#include "check.h"

/* The statement must throw an isthmus::error with this status, and a message that contains `words`. */
#define CHECK_THROWS(statement, status, words)                                                               \
    check_status(__FILE__, __LINE__, #statement, status_of([&] { statement; }), status, words)

template <class Function> ist_status status_of(Function function) {
    try {
        function();
    } catch (const isthmus::error &failure) {
        return ist_fail(failure.status(), "%s", failure.what());
    }
    return IST_OK;
}

inline ist_device *device;

/* Each @ in the spec stands for the device's name. */
inline isthmus::resource resource_from(std::string spec) {
    for (size_t at; (at = spec.find('@')) != std::string::npos;)
        spec.replace(at, 1, ist_device_name(device));
    return isthmus::resource(spec);
}

inline void forbid_misuse() {
    ist_misuse_set_handler([](void *, const char *message) { check_failed(__FILE__, __LINE__, message); },
                           nullptr);
}

inline void start_tests(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    CHECK_OK(ist_device_get(argv[1], &device));
    forbid_misuse();
}

#endif
