#include <isthmus/inside.h>

#include "base/checked.h"
#include "base/failure.h"
#include "files/table_job.h"
#include "triples.h"

#include <stdlib.h>

static const isti_naming namings[] = {
    {{""}},
    {{"point|p|position|pos|xyz|coord|coords|collar|centre|center|centroid|c|mid"}, .is_last_resort = true},
};

typedef struct answer {
    double point[3];
    int32_t where, surface;
    uint8_t found; /* `where`, as the query gives it */
} answer;

typedef struct locator {
    answer *answers;
    bool has_surface;
    uint64_t totals[3]; /* by ist_where */
} locator;

static ist_status prepare(isti_table_job *job) {
    static const char *const words[] = {
        [IST_OUTSIDE] = "outside", [IST_INSIDE] = "inside", [IST_ON_SURFACE] = "surface"};
    static const char *const axes[] = {"x", "y", "z"};
    locator *self = job->question.context;
    answer *first = self->answers = isti_new_unset(ISTI_BATCH_ROWS, sizeof *first, "a batch of results");
    if (!first)
        return IST_OUT_OF_MEMORY;
    isti_table_job_add_column(job, (isti_table_column){"where", ISTI_CELL_NAME, &first->where, sizeof *first,
                                                       .names = words, .name_count = ISTI_LENGTH(words)});
    self->has_surface = isti_table_job_add_labels(job, &first->surface, sizeof *first);
    for (int axis = 0; isti_table_is_points(job->files.format) && axis < 3; axis++)
        isti_table_job_add_column(
            job, (isti_table_column){axes[axis], ISTI_CELL_FLOAT64, &first->point[axis], sizeof *first});
    return IST_OK;
}

static ist_status answer_batch(isti_table_job *job) {
    locator *self = job->question.context;
    answer *answers = self->answers;
    ist_triples points = isti_table_job_points(job, 0);
    ist_intersect_options options = isti_table_job_options(job, 0);
    ist_locate_outputs outputs = {.where = {&answers->found, sizeof *answers},
                                  .surface = {self->has_surface ? &answers->surface : NULL, sizeof *answers}};
    IST_TRY(ist_mesh_locate(job->files.mesh, points, &options, &outputs, &job->answered));
    for (size_t i = 0; i < points.count; i++) {
        answers[i].where = answers[i].found;
        self->totals[answers[i].found]++;
        isti_triples_read(points, i, answers[i].point);
    }
    return isti_table_job_write_batch(job);
}

static ist_status add_up(void *context, ist_team *team) {
    locator *self = context;
    for (size_t i = 0; i < ISTI_LENGTH(self->totals); i++)
        IST_TRY(isti_team_sum(team, &self->totals[i]));
    return IST_OK;
}

ist_status ist_locate_files(const ist_mesh_files *meshes, const char *points_path, const char *results_path,
                            const ist_table_job_options *options, ist_locate_files_summary *summary) {
    ISTI_REQUIRE(meshes);
    locator self = {0};
    isti_question question = {{1, namings, ISTI_LENGTH(namings)},
                              "point",
                              .needs_closed_mesh = true,
                              prepare,
                              answer_batch,
                              add_up,
                              &self};
    ist_table_job_summary job;
    ist_status status = isti_table_job_run(&question, meshes, points_path, results_path, options, &job);
    free(self.answers);
    if (status == IST_OK && summary)
        *summary = (ist_locate_files_summary){job, self.totals[IST_OUTSIDE], self.totals[IST_INSIDE],
                                              self.totals[IST_ON_SURFACE]};
    return status;
}
