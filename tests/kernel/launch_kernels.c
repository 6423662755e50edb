#include "launch_kernels.h"

IST_LEAN_KERNEL(mark, mark_arguments, arguments, item) {
    if (item >= arguments.first_marked)
        ist_atomic_add_u32(&arguments.words[item - arguments.first_marked], arguments.mark);
}

IST_KERNEL(copy_table, table_arguments, arguments, item) {
    arguments.words[item] = arguments.table[item];
}
