/* What `isthmus info` says of the files that hold arrays, tables and images. */
#ifndef CLI_INFO_DATA_H
#define CLI_INFO_DATA_H

#include "report.h"

ist_status cli_describe_document(const char *path, cli_report *report);
ist_status cli_describe_npy(const char *path, cli_report *report);
ist_status cli_describe_image(const char *path, cli_report *report);
ist_status cli_describe_table(const char *path, cli_report *report);

/* For a file that nothing calls a table. */
ist_status cli_describe_if_table(const char *path, cli_report *report);

#endif
