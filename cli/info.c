/* isthmus info */
#include "info_data.h"
#include "info_mesh.h"
#include "job.h"

#include "io/file_kind.h"
#include "io/input.h"

static const cli_option defects_option = {
    "defects", 0, "OUT",
    "write a mesh's open, non-manifold and wrongly wound edges: .csv, .tsv, .npy, .obj, .ply, .vtp or -"};

typedef struct request {
    ist_mesh_files files;
    bool is_json, wants_defects, has_raw_ids;
    const char *defects_path; /* null for standard output */
} request;

static ist_status report_mesh(const request *asked, const ist_mesh *mesh, const ist_gaps *gaps) {
    ist_mesh_write_defects_options options = {asked->files.paths, asked->files.count, asked->has_raw_ids};
    if (asked->wants_defects)
        IST_TRY(ist_mesh_write_defects(mesh, asked->defects_path, &options));
    cli_print_mesh_notes(&asked->files, &(ist_mesh_notes){*gaps});
    if (asked->wants_defects && !asked->defects_path)
        return cli_describe_mesh(mesh, CLI_MESH_AS_SUMMARY);
    return cli_describe_mesh(mesh, asked->is_json ? CLI_MESH_AS_JSON : CLI_MESH_AS_TEXT);
}

static ist_status describe_mesh(const request *asked) {
    ist_mesh *mesh = NULL;
    ist_gaps gaps = {0};
    IST_TRY(cli_load_mesh(&asked->files, &mesh, &gaps));
    ist_status status = report_mesh(asked, mesh, &gaps);
    ist_mesh_release(mesh);
    return status;
}

static ist_status describe_data(const char *path, isti_file_kind kind, bool is_json) {
    static ist_status (*const describers[])(const char *, cli_report *) = {
        [ISTI_FILE_OTHER] = cli_describe_if_table, [ISTI_FILE_ZIP] = cli_describe_document,
        [ISTI_FILE_NPY] = cli_describe_npy,        [ISTI_FILE_VTK] = cli_describe_image,
        [ISTI_FILE_TABLE] = cli_describe_table,
    };
    cli_report report = cli_report_begin(is_json);
    return cli_report_finish(&report, describers[kind](path, &report));
}

/* What loads as a mesh is one, whatever else it resembles. A pipe has only one try, so there a signature
 * counts for more. */
static ist_status describe(const request *asked, bool is_pipe) {
    const char *path = asked->files.paths[0];
    isti_file_kind kind = ISTI_FILE_OTHER;
    bool may_be_mesh = false;
    IST_TRY(isti_file_kind_by_start(path, &kind));
    if (!is_pipe || kind == ISTI_FILE_OTHER)
        IST_TRY(ist_mesh_recognize(path, &may_be_mesh));
    if (kind == ISTI_FILE_OTHER)
        kind = isti_file_kind_by_name(path);
    if (may_be_mesh) {
        ist_status status = describe_mesh(asked);
        if (status != IST_BAD_DATA || is_pipe || kind == ISTI_FILE_OTHER)
            return status;
    }
    return describe_data(path, kind, asked->is_json);
}

static ist_status describe_any_file(const request *asked) {
    isti_input held;
    ist_status status = isti_input_hold(asked->files.paths[0], &held);
    if (status == IST_OK)
        status = describe(asked, held.size == ISTI_UNKNOWN_SIZE);
    isti_input_close(&held);
    return status;
}

/* With no operand, the word after --defects can only be the mesh. */
static ist_status run(const cli_arguments *arguments) {
    const char *defects = cli_value(arguments, &defects_option);
    const char *only_path = arguments->operands[0] ? arguments->operands[0] : defects;
    if (!only_path)
        return ist_fail(IST_INVALID_ARGUMENT, "FILE is missing");
    request asked = {.is_json = cli_value(arguments, &cli_json_option) != NULL,
                     .wants_defects = defects != NULL,
                     .has_raw_ids = cli_value(arguments, &cli_raw_ids_option) != NULL,
                     .defects_path = arguments->operands[0] ? cli_path(defects) : NULL};
    IST_TRY(cli_mesh_files(arguments, &asked.files));
    if (asked.files.count <= 1) {
        only_path = cli_path(only_path) ? only_path : "/dev/stdin";
        asked.files.paths = &only_path;
        asked.files.count = 1;
    }
    if (asked.is_json && asked.wants_defects && !asked.defects_path)
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "--json and the defects cannot share standard output; give both the mesh and --defects OUT");
    bool must_be_mesh = asked.wants_defects || asked.files.closes_gaps || asked.files.count > 1;
    return must_be_mesh ? describe_mesh(&asked) : describe_any_file(&asked);
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Describe a mesh and its defects, a document, an array, an image or a table",
    .operands =
        {{"FILE",
          "OBJ, STL, PLY, OFF, GOCAD TSurf or DXF (several make one mesh), .npz, .npy, .vti, .vtk or CSV; "
          "- is standard input",
          .is_repeated = true, .is_optional = true}},
    .options = {&cli_json_option, &defects_option, &cli_close_gaps_option, &cli_keep_depths_option,
                &cli_surfaces_option, &cli_raw_ids_option},
    .run = run,
};
