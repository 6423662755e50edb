#include "rig.h"

ist_device *device;
bool is_cpu, is_emu;
uint64_t seed = 1;
double points[VERTICES][3];
uint32_t corners[PADDED_TRIANGLES][3];

static struct {
    ist_resource *resource;
    void *data;
    size_t bytes;
} blocks[MOST_BLOCKS];
static size_t block_count;

char *copy_to(ist_space space, const void *data, size_t bytes) {
    CHECK(block_count < MOST_BLOCKS);
    size_t k = block_count++;
    blocks[k].bytes = bytes;
    CHECK_OK(ist_resource_default(space, &blocks[k].resource));
    CHECK_OK(ist_allocate(blocks[k].resource, bytes, 0, NULL, &blocks[k].data));
    CHECK_OK(ist_copy(data, bytes, NULL, blocks[k].data));
    return blocks[k].data;
}

void forget_copies(void) {
    for (; block_count > 0; block_count--) {
        size_t k = block_count - 1;
        ist_deallocate(blocks[k].resource, blocks[k].data, blocks[k].bytes, NULL);
        ist_resource_release(blocks[k].resource);
    }
}

ist_space own_memory(void) {
    return (ist_space){device, IST_MEMORY_DEVICE};
}

ist_space host_memory(void) {
    return (ist_space){ist_device_cpu(), IST_MEMORY_HOST};
}

ist_triples vertices_in(ist_space space, double (*given)[3]) {
    return (ist_triples){copy_to(space, given, sizeof points), IST_FLOAT64, VERTICES};
}

ist_mesh *create_in(ist_space space, double (*given)[3], uint64_t count, ist_tree_builder builder) {
    ist_mesh *mesh = NULL;
    ist_triples triangles = {copy_to(space, corners, sizeof corners), IST_UINT32, count};
    CHECK_OK(ist_mesh_create(vertices_in(space, given), triangles, &(ist_mesh_options){.builder = builder},
                             &mesh));
    forget_copies();
    return mesh;
}

ist_mesh_tree_info tree_of(ist_mesh *mesh, ist_device *where) {
    ist_mesh_tree *tree = NULL;
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_mesh_tree_read(mesh, where, NULL, &tree));
    CHECK_OK(ist_mesh_tree_check(tree));
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    ist_mesh_tree_release(tree);
    return info;
}

ist_status count_here(ist_mesh *mesh) {
    return count_and_check(mesh, SEGMENTS, (ist_intersect_options){.device = device});
}

ist_device_counters counters(void) {
    ist_device_counters now;
    CHECK_OK(ist_device_read_counters(device, &now));
    return now;
}

uint64_t live_bytes(void) {
    ist_resource *resource = NULL;
    ist_resource_stats stats;
    CHECK_OK(ist_resource_default(own_memory(), &resource));
    CHECK_OK(ist_resource_measure(resource, &stats));
    ist_resource_release(resource);
    return stats.live_bytes;
}

void scatter(double (*out)[3]) {
    for (int k = 0; k < 3 * VERTICES; k++)
        out[k / 3][k % 3] = 100 * isti_random_unit(&seed) - 50;
}
