#include "info_data.h"

#include <isthmus/csv_files.h>
#include <isthmus/document.h>
#include <isthmus/image_files.h>

#include "io/npy_summary.h"
#include "io/schema.h"

static void report_grid(cli_report *report, const ist_voxel_grid *grid) {
    cli_report_counts(report, "size", grid->size, 3);
    cli_report_triple(report, "spacing", grid->spacing);
    cli_report_triple(report, "origin", grid->origin);
}

static ist_status report_entry(cli_report *report, const ist_document_entry_info *entry) {
    static const char *const kinds[] = {[IST_DOCUMENT_UNSUPPORTED] = "unsupported",
                                        [IST_DOCUMENT_ARRAY] = "array",
                                        [IST_DOCUMENT_TABLE] = "table",
                                        [IST_DOCUMENT_IMAGE] = "image",
                                        [IST_DOCUMENT_PARAMS] = "params"};
    cli_report_text(report, "kind", kinds[entry->kind]);
    if (entry->kind == IST_DOCUMENT_UNSUPPORTED) {
        cli_report_text(report, "reason", entry->reason);
        return IST_OK;
    }
    if (entry->kind != IST_DOCUMENT_PARAMS)
        cli_report_counts(report, "shape", entry->shape, entry->rank);
    if (entry->grid)
        report_grid(report, entry->grid);
    cli_report_count(report, "bytes", entry->values_bytes);
    cli_report_text(report, "preferred_device", entry->preferred_device);
    cli_report_type(report, entry->type, "fields");
    return report->is_json ? isti_schema_write(&report->json, "schema", entry->type) : IST_OK;
}

static ist_status report_document(cli_report *report, const ist_document *document) {
    IST_TRY(ist_document_verify(document));
    uint32_t version = ist_document_version(document);
    cli_report_text(report, "format", version ? "document" : "npz");
    if (version)
        cli_report_count(report, "version", version);
    cli_report_text(report, "checksums", "verified");
    cli_report_begin_items(report, "entries");
    for (size_t i = 0; i < ist_document_count(document); i++) {
        ist_document_entry_info entry;
        IST_TRY(ist_document_describe(document, i, &entry));
        cli_report_begin_item(report, entry.name);
        IST_TRY(report_entry(report, &entry));
        cli_report_end(report);
    }
    cli_report_end(report);
    return IST_OK;
}

ist_status cli_describe_document(const char *path, cli_report *report) {
    ist_document *document = NULL;
    IST_TRY(ist_document_open(path, &document));
    ist_status status = report_document(report, document);
    ist_document_release(document);
    return status;
}

ist_status cli_describe_npy(const char *path, cli_report *report) {
    isti_npy_summary summary;
    IST_TRY(isti_npy_summarize(path, &summary));
    cli_report_text(report, "format", "npy");
    cli_report_counts(report, "shape", summary.header.shape, summary.header.dimensions);
    cli_report_text(report, "order", summary.header.is_fortran_order ? "Fortran" : "C");
    cli_report_count(report, "bytes", summary.values_bytes);
    cli_report_type(report, summary.type, "fields");
    return IST_OK;
}

ist_status cli_describe_image(const char *path, cli_report *report) {
    ist_image *image = NULL;
    ist_image_file_info info;
    IST_TRY(ist_image_load(path, &(ist_image_load_options){.centering = IST_CELL_DATA}, NULL, &image, &info));
    cli_report_text(report, "format", info.format);
    cli_report_text(report, "centering", info.centering == IST_CELL_DATA ? "cells" : "points");
    report_grid(report, ist_image_grid(image));
    cli_report_type(report, ist_array_type(ist_image_array(image)), "channels");
    cli_report_text(report, "left_out", info.left_out[0] ? info.left_out : NULL);
    ist_image_release(image);
    return IST_OK;
}

static void report_table(cli_report *report, const ist_csv_info *info) {
    cli_report_text(report, "format", "csv");
    cli_report_count(report, "rows", info->rows);
    cli_report_text(report, "delimiter", info->delimiter ? (char[]){info->delimiter, '\0'} : NULL);
    cli_report_text(report, "decimal_mark", info->decimal_mark ? (char[]){info->decimal_mark, '\0'} : NULL);
    cli_report_type(report, info->row, "columns");
}

ist_status cli_describe_table(const char *path, cli_report *report) {
    ist_csv_info info;
    IST_TRY(ist_csv_describe(path, NULL, &info));
    report_table(report, &info);
    return IST_OK;
}

ist_status cli_describe_if_table(const char *path, cli_report *report) {
    static const char others[] = "no OBJ, STL, PLY, OFF, TSurf, DXF, .npz, .npy or VTK file";
    ist_csv_info info;
    ist_status status = ist_csv_describe(path, NULL, &info);
    if (status == IST_BAD_DATA || status == IST_OVER_LIMIT)
        return ist_fail(status, "%s (it is %s, so it was read as CSV)", ist_last_error(), others);
    IST_TRY(status);
    /* Any text at all passes for one column of text, and any line for a header. */
    if (info.rows == 0 || (info.row->field_count == 1 && info.row->fields->type->kind == IST_TYPE_CHAR))
        return ist_fail(IST_BAD_DATA, "%s: this is %s, and no table by its name or its contents", path,
                        others);
    report_table(report, &info);
    return IST_OK;
}
