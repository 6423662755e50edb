/* copy_document INPUT [OUTPUT [WIDE_FROM]], for test_documents.py. It lists the entries, and then copies
 * them, or with no output verifies the file. An input of "-" is standard input. */
#include "io/document_copy.h"

static void list(const ist_document *document) {
    static const char *const kinds[] = {"unsupported", "array", "table", "image", "params"};
    for (size_t k = 0; k < ist_document_count(document); k++) {
        ist_document_entry_info info;
        CHECK_OK(ist_document_describe(document, k, &info));
        printf("%s %s", kinds[info.kind], info.name);
        for (uint32_t axis = 0; axis < info.rank; axis++)
            printf(" %" PRIu64, info.shape[axis]);
        printf("%s%s\n", info.reason ? ": " : "", info.reason ? info.reason : "");
    }
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    ist_document *document = NULL;
    ist_status status = ist_document_open(strcmp(argv[1], "-") == 0 ? NULL : argv[1], &document);
    if (status == IST_OK) {
        list(document);
        status = argc > 2
                     ? copy_document(document, argv[2], argc > 3 ? strtoull(argv[3], NULL, 10) : UINT64_MAX)
                     : ist_document_verify(document);
    }
    if (status != IST_OK)
        fprintf(stderr, "%s: %s\n", ist_status_name(status), ist_last_error());
    ist_document_release(document);
    return status != IST_OK;
}
