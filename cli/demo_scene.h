/* A terrain, and segments whose first contacts with it are known by construction. */
#ifndef CLI_DEMO_SCENE_H
#define CLI_DEMO_SCENE_H

#include <isthmus/mesh.h>

typedef struct cli_demo_segment {
    float start[3], end[3];
} cli_demo_segment;

ist_status cli_demo_terrain(ist_mesh **out);

/* Makes the segment of any index, and returns the triangle that it meets first, or -1. */
int32_t cli_demo_aim(const ist_mesh *terrain, uint64_t index, cli_demo_segment *out);

#endif
