/* The mutation test of any fuzz target: mutations_NAME SEEDS [ROUNDS]. The same arguments try the same
 * inputs.
 */
#include "fuzz/fuzz.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/random.h"

#include <dirent.h>
#include <limits.h>

enum {
    MOST_SEEDS = 64,
    MOST_SEED_BYTES = 32 << 10,
    MOST_CHANGES = 3,
    MOST_ADDED_BYTES = 64 /* by one change */
};

typedef struct file {
    size_t count;
    char bytes[MOST_SEED_BYTES + MOST_CHANGES * MOST_ADDED_BYTES];
} file;

static size_t below(size_t limit) {
    static uint64_t state = 5;
    return limit ? isti_random(&state) % limit : 0;
}

static void replace(file *f, size_t at, size_t removed, const char *added, size_t count) {
    removed = isti_min(removed, f->count - at);
    memmove(f->bytes + at + count, f->bytes + at + removed, f->count - at - removed);
    memcpy(f->bytes + at, added, count);
    f->count += count - removed;
}

static size_t next_line(const file *f, size_t at) {
    const char *ending = memchr(f->bytes + at, '\n', f->count - at);
    return ending ? (size_t)(ending + 1 - f->bytes) : f->count;
}

static void change_number(file *f, size_t at) {
    static const char *const numerals[] = {"0",     "1",          "2",          "8",
                                           "-1",    "1073741824", "4294967296", "9223372036854775807",
                                           "1e308", "1e-320",     "nan"};
    while (at < f->count && !isti_is_digit(f->bytes[at]))
        at++;
    const char *numeral = numerals[below(ISTI_LENGTH(numerals))];
    replace(f, at, 1, numeral, strlen(numeral));
}

/* Removes a line, or inserts one of the donor's. */
static void change_line(file *f, size_t at, const file *donor, size_t from) {
    at = next_line(f, at);
    from = next_line(donor, from);
    if (below(2))
        replace(f, at, next_line(f, at) - at, "", 0);
    else
        replace(f, at, 0, donor->bytes + from, isti_min(next_line(donor, from) - from, MOST_ADDED_BYTES));
}

static void mutate(file *f, const file *donor) {
    size_t at = below(f->count), from = below(donor->count);
    size_t length = below(isti_min(donor->count - from, MOST_ADDED_BYTES) + 1);
    switch (below(8)) {
    case 0:
        f->bytes[at] = (char)(f->bytes[at] ^ 1 << below(8));
        break;
    case 1:
        memset(f->bytes + at, below(2) ? 0xff : 0, 4);
        break;
    case 2:
        replace(f, at, below(MOST_ADDED_BYTES), donor->bytes + from, length);
        break;
    case 3:
        f->bytes[at] = donor->bytes[from];
        break;
    case 4:
        f->count = at;
        break;
    case 5:
        change_line(f, at, donor, from);
        break;
    default:
        change_number(f, at);
    }
}

/* The bytes get a block of their own size, so that ASan sees a read past them. */
static bool is_accepted(const file *f) {
    char *bytes = malloc(isti_max(f->count, 1));
    CHECK(bytes);
    memcpy(bytes, f->bytes, f->count);
    bool answer = fuzz_one(bytes, f->count);
    free(bytes);
    return answer;
}

static void read_seed(const char *path, file *seed) {
    FILE *stream = fopen(path, "rb");
    CHECK(stream);
    seed->count = fread(seed->bytes, 1, MOST_SEED_BYTES, stream);
    CHECK(feof(stream));
    fclose(stream);
    if (!is_accepted(seed)) {
        fprintf(stderr, "the seed %s is refused: %s\n", path, ist_last_error());
        exit(1);
    }
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

int main(int argc, char **argv) {
    static file seeds[MOST_SEEDS], mutant;
    CHECK(argc == 2 || argc == 3);
    size_t rounds = argc == 3 ? strtoul(argv[2], NULL, 10) : 2000, accepted = 0;
    struct dirent **entries = NULL;
    int seed_count = scandir(argv[1], &entries, is_visible, alphasort);
    CHECK(seed_count > 0 && seed_count <= MOST_SEEDS);
    for (int k = 0; k < seed_count; k++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", argv[1], entries[k]->d_name);
        read_seed(path, &seeds[k]);
        free(entries[k]);
    }
    free(entries);
    for (size_t round = 0; round < rounds; round++) {
        mutant = seeds[round % (size_t)seed_count];
        for (size_t changes = 1 + below(MOST_CHANGES); changes > 0; changes--)
            mutate(&mutant, &seeds[below((size_t)seed_count)]);
        accepted += is_accepted(&mutant);
    }
    printf("%zu of %zu mutations were accepted\n", accepted, rounds);
    CHECK(accepted > rounds / 100 && accepted < rounds); /* else they reach little of the parser */
    return 0;
}
