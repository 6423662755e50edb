/* Measures the command on large files: its memory, its rate of reading CSV, and its growth with the mesh. */
#include "command.h"
#include "inputs.h"
#include "report.h"

#include <isthmus/device.h>

#include "io/table_reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB 0x1p20
#define GIB 0x1p30

enum {
    MANY_SEGMENTS = 100000000,
    TIMED_SEGMENTS = 2000000,
    BATCH_ROWS = 1 << 18, /* as the command has */
    RUNS = 3
};

/* The processor time of the command's own reader, from opening the file to its last row. */
static double time_reading(bool has_ids) {
    static const isti_naming naming = {{"0", "1"}};
    static const isti_wanted_columns columns = {2, &naming, 1};
    void *rows = touched_memory(BATCH_ROWS * sizeof(double[6]));
    clock_t begin = clock();
    isti_table_reader *reader = NULL;
    require(isti_table_reader_open(SEGMENTS_FILE, &columns, 1, &reader));
    size_t count = 0;
    for (isti_table_batch batch = {0}; !batch.is_last; count += batch.count)
        require(isti_table_reader_read(reader, BATCH_ROWS, rows, &batch));
    double seconds = (double)(clock() - begin) / CLOCKS_PER_SEC;
    if (count != TIMED_SEGMENTS || isti_table_reader_has_ids(reader) != has_ids)
        require(ist_fail(IST_BAD_DATA, "the reader gave %zu rows, or was wrong about their ids", count));
    isti_table_reader_close(reader);
    free(rows);
    return seconds;
}

static bool measure_csv_rates(void) {
    static const segment_format formats[] = {
        {"map coordinates in full", ALL_DIGITS, .is_on_map = true},
        {"the same with ids", ALL_DIGITS, .is_on_map = true, .has_ids = true},
        {"two decimals", 2},
        {"the same with ids", 2, .has_ids = true},
    };
    printf("\nA CSV of %d segments, on one thread\n", TIMED_SEGMENTS);
    double least = INFINITY;
    for (const segment_format *format = formats; format < formats + ISTI_LENGTH(formats); format++) {
        write_terrain(MESH_FILE, (terrain){1, 1, format->is_on_map, .is_text = true});
        double megabytes = write_segments(SEGMENTS_FILE, *format, TIMED_SEGMENTS) / 1e6;
        cost spent = run_query((query){"any", "cpu", CSV_RESULTS, "1", TIMED_SEGMENTS}, RUNS);
        double reading = INFINITY;
        for (int run = 0; run < RUNS; run++)
            reading = fmin(reading, time_reading(format->has_ids));
        printf("  %-24s %4.0f MB  reading %4.0f MB/s  the whole command %4.0f MB/s\n", format->name,
               megabytes, megabytes / reading, megabytes / spent.processor_seconds);
        least = fmin(least, megabytes / reading);
    }
    return report_target("the least rate of reading, in MB/s", least, false, 150);
}

/* The segments grow with the mesh, so that no fixed cost flatters the ratio. */
static cost measure_mesh(terrain ground) {
    uint32_t triangles = 2 * ground.columns * ground.rows, segments = triangles / 10;
    double bytes = write_terrain(MESH_FILE, ground);
    write_segments(SEGMENTS_FILE, (segment_format){.decimals = FLOAT32_NPY}, segments);
    cost spent = run_query((query){"first", "cpu", NPY_RESULTS, NULL, segments}, RUNS);
    printf("  %-10s %8u triangles  %4.0f MB  %5.2f s  %5.2f s of a core  %5.0f MiB\n",
           ground.is_text ? "OBJ" : "binary STL", triangles, bytes / 1e6, spent.seconds,
           spent.processor_seconds, spent.peak_bytes / MIB);
    return spent;
}

static bool measure_growth(void) {
    printf("\nA mesh, loaded and queried with a segment for every ten triangles\n");
    double time = 0, memory = 0;
    for (int is_text = 0; is_text < 2; is_text++) {
        cost small = measure_mesh((terrain){800, 625, .is_text = is_text});
        cost large = measure_mesh((terrain){2500, 2000, .is_text = is_text});
        time = fmax(time, large.seconds / small.seconds / 10);
        memory = fmax(memory, large.peak_bytes / small.peak_bytes / 10);
    }
    bool is_met = report_target("the greatest growth of time, over linear", time, true, 1.5);
    return report_target("the greatest growth of memory, over linear", memory, true, 1.5) && is_met;
}

static double measure_stream(segment_format format, query job, bool uses_gpu) {
    static const char *const devices[] = {"cpu", "cuda"};
    write_terrain(MESH_FILE, (terrain){125, 125, .is_text = true});
    double bytes = write_segments(SEGMENTS_FILE, format, job.segments), peak = 0;
    for (int i = 0; i <= uses_gpu; i++) {
        job.device = devices[i];
        cost spent = run_query(job, 1);
        printf("  %-4s %4.1f GB  %-5s  %-4s  %5.1f s  %4.0f MiB\n", format.name, bytes / 1e9, job.mode,
               job.device, spent.seconds, spent.peak_bytes / MIB);
        peak = fmax(peak, spent.peak_bytes);
    }
    return peak;
}

static bool measure_memory(bool uses_gpu) {
    printf("\n%d segments\n", MANY_SEGMENTS);
    double of_npy =
        measure_stream((segment_format){".npy", FLOAT32_NPY},
                       (query){"first", .results = NPY_RESULTS, .segments = MANY_SEGMENTS}, uses_gpu);
    double of_csv =
        measure_stream((segment_format){"CSV", 1},
                       (query){"count", .results = CSV_RESULTS, .segments = MANY_SEGMENTS}, uses_gpu);
    return report_target("the greatest resident memory, in GiB", fmax(of_npy, of_csv) / GIB, true, 1);
}

/* Counts the words after the folder that are this one. */
static int count_word(char **argv, const char *word) {
    int count = 0;
    for (char **given = argv + 2; *given; given++)
        count += strcmp(*given, word) == 0;
    return count;
}

int main(int argc, char **argv) {
    int parts =
        argc < 2 ? 0 : count_word(argv, "csv") + count_word(argv, "growth") + count_word(argv, "memory");
    if (argc < 2 || argc != 2 + parts + count_word(argv, "cpu")) {
        fprintf(stderr, "usage: %s SCRATCH_FOLDER [cpu] [csv] [growth] [memory]\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    enter_scratch_folder(argv[1]);
    ist_device_info info;
    require(ist_device_describe(ist_device_cpu(), &info));
    printf("%s, %u threads\n", info.model, info.compute_units);
    bool is_met = true;
    if (parts == 0 || count_word(argv, "csv"))
        is_met &= measure_csv_rates();
    if (parts == 0 || count_word(argv, "growth"))
        is_met &= measure_growth();
    if (parts == 0 || count_word(argv, "memory"))
        is_met &= measure_memory(!count_word(argv, "cpu"));
    return !is_met;
}
