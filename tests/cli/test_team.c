/* Jobs that a team shares, with threads for ranks. Each must end as one process's does. */
#include "io/scratch.h"

#include <isthmus/intersect_files.h>

#include "base/random.h"
#include "base/text.h"

#include <glob.h>
#include <pthread.h>

enum {
    MOST_RANKS = 5,
    TABLES = 200
};

typedef struct job {
    const char *results;
    ist_intersect_mode mode;
    bool is_on_one_node;
    uint32_t cancelling_rank; /* 0 for none */
} job;

typedef struct rank {
    const job *job;
    uint32_t number, size;
    ist_status status;
    char message[1024];
    ist_intersect_files_summary summary;
    int drafts_begun, drafts_ended;
} rank;

static pthread_barrier_t barrier;
static const void *posted[MOST_RANKS];

static void all_gather(void *context, const void *mine, size_t count, void *all) {
    const rank *self = context;
    posted[self->number] = mine;
    pthread_barrier_wait(&barrier);
    for (size_t k = 0; k < self->size; k++)
        memcpy((char *)all + k * count, posted[k], count);
    pthread_barrier_wait(&barrier);
}

static void transfer(void *context, uint32_t from, uint32_t to, void *bytes, size_t count) {
    (void)context, (void)from, (void)to, (void)bytes;
    CHECK(count == 0); /* a regular file needs none */
}

static void note_draft(void *context, const char *path) {
    rank *self = context;
    self->drafts_begun += path != NULL;
    self->drafts_ended += path == NULL;
}

static bool goes_on(void *context, uint64_t done, uint64_t total) {
    const rank *self = context;
    return self->number == 0 || self->number != self->job->cancelling_rank || done < total / 2;
}

static void *work(void *context) {
    rank *self = context;
    ist_team_options ranks = {self->number, self->size, self->number, self->job->is_on_one_node,
                              all_gather,   transfer,   note_draft,   self};
    ist_intersect_files_options options = {
        {ist_device_cpu(), .progress = goes_on, .progress_context = self, .threads = 1}, self->job->mode};
    if (self->size > 1)
        CHECK_OK(ist_team_create(&ranks, &options.job.team));
    self->status = ist_intersect_files(&(ist_mesh_files){&(const char *){"mesh.obj"}, 1}, "segments.csv",
                                       self->job->results, &options, &self->summary);
    snprintf(self->message, sizeof self->message, "%s", self->status == IST_OK ? "" : ist_last_error());
    ist_team_release(options.job.team);
    return NULL;
}

/* Gives rank 0's outcome, which all must share. The results' file had "old" in it. */
static rank run_job(const job *asked, uint32_t size) {
    rank ranks[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    write_file(asked->results, "old", 1);
    pthread_barrier_init(&barrier, NULL, size);
    for (uint32_t k = 0; k < size; k++) {
        ranks[k] = (rank){asked, k, size};
        CHECK(pthread_create(&threads[k], NULL, work, &ranks[k]) == 0);
    }
    for (uint32_t k = 0; k < size; k++) {
        pthread_join(threads[k], NULL);
        CHECK(ranks[k].status == ranks[0].status && strcmp(ranks[k].message, ranks[0].message) == 0);
        CHECK_EQUAL(ranks[k].summary.with_contact, ranks[0].summary.with_contact);
        CHECK(ranks[k].drafts_begun == (size > 1 && !asked->is_on_one_node));
        CHECK_EQUAL(ranks[k].drafts_ended, ranks[k].drafts_begun);
    }
    pthread_barrier_destroy(&barrier);
    glob_t drafts;
    CHECK(glob("*.partial", 0, NULL, &drafts) == GLOB_NOMATCH);
    return ranks[0];
}

static isti_text take_file(const char *path) {
    isti_text text = {0};
    char bytes[4096];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    for (size_t count = 0; (count = fread(bytes, 1, sizeof bytes, file)) > 0;)
        isti_text_add(&text, bytes, count);
    CHECK(fclose(file) == 0 && unlink(path) == 0);
    return text;
}

static bool one_in(uint64_t odds, uint64_t *seed) {
    return isti_random(seed) % odds == 0;
}

/* Some ids span lines that look like rows, so a block may begin in the middle of one. */
static void add_id(isti_text *text, uint64_t row, char delimiter, const char *ending, uint64_t *seed) {
    isti_text_print(text, "\"hole %d", (int)(row / 3));
    for (int line = 0; one_in(4, seed); line++) {
        isti_text_print(text, "%s%s", ending, one_in(3, seed) ? "# no comment" : "A");
        for (int field = 0; field < 6; field++)
            isti_text_print(text, "%c%d", delimiter, line);
    }
    isti_text_print(text, "\"%c", delimiter);
}

/* The first decimal mark comes late, and some tables have a fault or two. */
static isti_text random_table(uint64_t rows, uint64_t *seed) {
    const char *ending = (const char *[]){"\n", "\r\n", "\r"}[isti_random(seed) % 3];
    const bool has_ids = one_in(2, seed), is_faulty = one_in(3, seed);
    const char d = one_in(2, seed) ? ';' : ',', mark = d == ';' && one_in(2, seed) ? ',' : '.';
    const uint64_t whole_rows = isti_random(seed) % (rows + 1);
    isti_text text = {0};
    if (has_ids)
        isti_text_print(&text, "id%c", d);
    if (has_ids || one_in(2, seed))
        isti_text_print(&text, "x0%cy0%cz0%cx1%cy1%cz1%s", d, d, d, d, d, ending);
    for (uint64_t row = 0; row < rows; row++) {
        if (one_in(20, seed))
            isti_text_print(&text, "%s%s", one_in(2, seed) ? "# it's a \"comment" : "", ending);
        if (has_ids)
            add_id(&text, row, d, ending, seed);
        const char *faults[] = {"#N/A", "", "1;2,3", "1,5", "1.5"};
        isti_text_print(&text, "%d%c1%c-1%c1%c1%c", (int)(isti_random(seed) % 12), d, d, d, d, d);
        if (is_faulty && one_in(rows / 2 + 1, seed))
            isti_text_print(&text, "%s", faults[isti_random(seed) % 5]);
        else if (one_in(50, seed))
            isti_text_print(&text, "nan");
        else if (row < whole_rows)
            isti_text_print(&text, "3");
        else
            isti_text_print(&text, "1%c%s", mark, one_in(2, seed) ? "125" : "5");
        if (row + 1 < rows || one_in(2, seed))
            isti_text_print(&text, "%s", ending);
    }
    return text;
}

static void write_random_table(uint64_t *seed) {
    isti_text text = random_table(isti_random(seed) % (one_in(8, seed) ? 3000 : 40), seed);
    const bool is_utf16 = one_in(4, seed);
    FILE *file = fopen("segments.csv", "wb");
    CHECK(file && fputs(is_utf16 ? "\xff\xfe" : one_in(3, seed) ? "\xef\xbb\xbf" : "", file) >= 0);
    for (size_t i = 0; i < text.length; i++)
        CHECK(fwrite((char[]){text.bytes[i], 0}, 1 + is_utf16, 1, file) == 1);
    CHECK(fclose(file) == 0);
    isti_text_release(&text);
}

static void any_table_gives_the_bytes_or_the_fault_that_one_process_gives(void) {
    const char *const formats[] = {"hits.csv", "hits.npy", "hits.ply", "hits.vtp"};
    uint64_t answered = 0;
    for (uint64_t table = 0, seed = 1; table < TABLES; table++) {
        job asked = {formats[table % 4], one_in(2, &seed) ? IST_INTERSECT_ALL : 0, one_in(2, &seed)};
        write_random_table(&seed);
        const rank alone = run_job(&asked, 1);
        isti_text expected = take_file(asked.results);
        const rank shared = run_job(&asked, 2 + (uint32_t)(isti_random(&seed) % (MOST_RANKS - 1)));
        isti_text found = take_file(asked.results);
        if (strcmp(shared.message, alone.message) != 0)
            fprintf(stderr, "alone: %s\nshared: %s\n", alone.message, shared.message);
        CHECK(shared.status == alone.status && strcmp(shared.message, alone.message) == 0);
        CHECK(found.length == expected.length);
        CHECK(!expected.bytes || (found.bytes && memcmp(found.bytes, expected.bytes, found.length) == 0));
        CHECK(shared.summary.job.rows == alone.summary.job.rows &&
              shared.summary.job.non_finite == alone.summary.job.non_finite &&
              shared.summary.job.first_non_finite == alone.summary.job.first_non_finite &&
              shared.summary.contacts == alone.summary.contacts);
        answered += alone.status == IST_OK;
        isti_text_release(&expected);
        isti_text_release(&found);
    }
    CHECK(answered > TABLES / 2 && answered < TABLES);
}

static void one_rank_that_stops_ends_all_and_keeps_the_old_results(void) {
    write_file("segments.csv", "1,2,-1,1,2,3\n", 20000);
    for (int is_on_one_node = 0; is_on_one_node < 2; is_on_one_node++) {
        rank outcome = run_job(&(job){"hits.csv", .is_on_one_node = is_on_one_node, .cancelling_rank = 2}, 3);
        CHECK(outcome.status == IST_CANCELLED && strncmp(outcome.message, "rank 2: ", 8) == 0);
        CHECK(file_begins_with("hits.csv", "old") && unlink("hits.csv") == 0);
    }
}

static void a_team_needs_its_functions_and_a_rank_within_it(void) {
    ist_team *team = NULL;
    CHECK_FAILS(ist_team_create(&(ist_team_options){0, 2}, &team), IST_INVALID_ARGUMENT, "all_gather");
    CHECK_FAILS(ist_team_create(&(ist_team_options){2, 2, .all_gather = all_gather, transfer}, &team),
                IST_INVALID_ARGUMENT, "a team of 2 has no rank 2");
    CHECK_EQUAL(ist_team_agree(NULL, IST_BAD_DATA), IST_BAD_DATA);
}

int main(void) {
    enter_scratch_folder();
    write_file("mesh.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\nv 0 0 1\nv 4 0 1\nv 0 4 1\nf 4 5 6\n", 1);
    RUN(any_table_gives_the_bytes_or_the_fault_that_one_process_gives);
    RUN(one_rank_that_stops_ends_all_and_keeps_the_old_results);
    RUN(a_team_needs_its_functions_and_a_rank_within_it);
    CHECK(unlink("mesh.obj") == 0 && unlink("segments.csv") == 0);
    leave_scratch_folder();
    return 0;
}
