/* What isthmus info says of a mesh. */
#ifndef CLI_INFO_MESH_H
#define CLI_INFO_MESH_H

#include <isthmus/mesh.h>

typedef enum cli_mesh_form {
    CLI_MESH_AS_TEXT,
    CLI_MESH_AS_JSON,
    CLI_MESH_AS_SUMMARY /* one line on standard error, for when the defects have standard output */
} cli_mesh_form;

ist_status cli_describe_mesh(const ist_mesh *mesh, cli_mesh_form form);

#endif
