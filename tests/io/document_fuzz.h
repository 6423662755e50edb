/* What the tests and the fuzzer do with any bytes. */
#ifndef TESTS_IO_DOCUMENT_FUZZ_H
#define TESTS_IO_DOCUMENT_FUZZ_H

#include <isthmus/status.h>

/* Opens, verifies and loads the bytes as a document, and gives the first failure. What loads is saved to
 * `copy_path`, unless that is null. It ends the program if the library's answers contradict each other. */
ist_status read_as_document(const char *bytes, size_t count, const char *copy_path);

#endif
