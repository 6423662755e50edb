#include "io/file_kind.h"

#include "io/document/zip_format.h"
#include "io/images/vtk_file.h"
#include "io/npy_header.h"

isti_file_kind isti_file_kind_by_name(const char *path) {
    static const struct {
        const char *extension;
        isti_file_kind kind;
    } names[] = {{".npz", ISTI_FILE_ZIP}, {".npy", ISTI_FILE_NPY},   {".vti", ISTI_FILE_VTK},
                 {".vtk", ISTI_FILE_VTK}, {".csv", ISTI_FILE_TABLE}, {".tsv", ISTI_FILE_TABLE}};
    for (size_t i = 0; i < ISTI_LENGTH(names); i++)
        if (isti_has_extension(path, names[i].extension))
            return names[i].kind;
    return ISTI_FILE_OTHER;
}

/* Some programs give a workbook's name to XML or HTML, and some to plain text, which is no workbook. */
bool isti_is_workbook(const char *path, isti_span start) {
    static const char *const extensions[] = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".fods", ".numbers"};
    static const char *const members[] = {
        "[Content_Types].xml", "_rels/",
        "docProps/",           "xl/workbook.",
        "xl/_rels/",           "xl/worksheets/",
        "xl/drawings/",        "mimetypeapplication/vnd.oasis.opendocument.spreadsheet"};
    const size_t name_offset = 30;
    bool is_zip = isti_span_has_prefix(start, ISTI_ZIP_LOCAL);
    for (size_t i = 0; (is_zip || isti_span_has_prefix(start, "<")) && i < ISTI_LENGTH(extensions); i++)
        if (isti_has_extension(path, extensions[i]))
            return true;
    for (size_t i = 0; is_zip && start.length > name_offset && i < ISTI_LENGTH(members); i++)
        if (isti_span_has_prefix(isti_span_from(start, name_offset), members[i]))
            return true;
    return false;
}

/* Leaves `out` as it is if the start has no signature. */
static ist_status kind_by_start(isti_input *input, isti_file_kind *out) {
    isti_span start;
    IST_TRY(isti_input_peek(input, ISTI_VTK_START_BYTES, &start));
    if (isti_is_workbook(input->name, start)) {
        *out = ISTI_FILE_TABLE;
    } else if (isti_span_has_prefix(start, ISTI_ZIP_LOCAL) || isti_span_has_prefix(start, ISTI_ZIP_END)) {
        *out = ISTI_FILE_ZIP;
    } else if (isti_span_has_prefix(start, ISTI_NPY_MAGIC)) {
        *out = ISTI_FILE_NPY;
    } else if (isti_input_begin_text(input) == IST_OK &&
               isti_input_peek(input, ISTI_VTK_START_BYTES, &start) == IST_OK &&
               (isti_is_legacy_vtk(start) || isti_is_xml_vtk(start))) {
        *out = ISTI_FILE_VTK;
    }
    return IST_OK;
}

ist_status isti_file_kind_by_start(const char *path, isti_file_kind *out) {
    *out = ISTI_FILE_OTHER;
    isti_input input;
    ist_status status = isti_input_open(path, &input);
    if (status == IST_OK)
        status = kind_by_start(&input, out);
    isti_input_close(&input);
    return status;
}
