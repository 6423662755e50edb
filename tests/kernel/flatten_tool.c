/* Prints a file and all that it includes as one text. The arguments are the file and then the folders. */
#include "check.h"
#include "kernel/compile/flatten.h"

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    isti_text root = {0}, flat = {0};
    isti_text_print(&root, "#include \"%s\"\n", argv[1]);
    isti_sources sources = {&(ist_header){"<root>", root.bytes}, 1, (const char *const *)argv + 2,
                            (size_t)argc - 2};
    ist_status status = isti_flatten(&sources, &flat);
    fputs(status == IST_OK ? flat.bytes : ist_last_error(), status == IST_OK ? stdout : stderr);
    isti_text_release(&root);
    isti_text_release(&flat);
    return status != IST_OK;
}
