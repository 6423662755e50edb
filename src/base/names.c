#include "base/names.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

ist_status isti_names_add(isti_names *names, int64_t number, const char *name) {
    char **by_number =
        isti_grow(names->by_number, (size_t)number + 1, sizeof *by_number, "names", &names->capacity);
    if (!by_number)
        return IST_OUT_OF_MEMORY;
    names->by_number = by_number;
    size_t length = strlen(name);
    char *copy = isti_new(length + 1, 1, "a name");
    ist_status status = copy ? isti_hash_index_add(&names->by_name, isti_hash_bytes(name, length), number)
                             : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        by_number[number] = memcpy(copy, name, length + 1);
    else
        free(copy);
    return status;
}

int64_t isti_names_find(const isti_names *names, const char *name) {
    uint64_t hash = isti_hash_bytes(name, strlen(name));
    size_t step = 0;
    for (;;) {
        int64_t number = isti_hash_index_next(&names->by_name, hash, &step);
        if (number < 0 || strcmp(names->by_number[number], name) == 0)
            return number;
    }
}

const char *isti_names_at(const isti_names *names, int64_t number) {
    return (uint64_t)number < names->capacity ? names->by_number[number] : NULL;
}

ist_status isti_names_copy(const isti_names *source, isti_names *destination) {
    for (size_t k = 0; k < source->capacity; k++)
        if (source->by_number[k])
            IST_TRY(isti_names_add(destination, (int64_t)k, source->by_number[k]));
    return IST_OK;
}

void isti_names_destroy(isti_names *names) {
    for (size_t k = 0; k < names->capacity; k++)
        free(names->by_number[k]);
    free(names->by_number);
    isti_hash_index_destroy(&names->by_name);
    *names = (isti_names){0};
}
