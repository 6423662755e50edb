/* Ear clipping. The polygon is projected along the main axis of its normal onto a grid of 61-bit integers,
 * where every test is exact. So no two tests contradict each other, whatever the scale. */
#include "formats/polygon.h"

#include "base/checked.h"
#include "topology/normal.h"

#include <math.h>
#include <stdlib.h>

__extension__ typedef __int128 int128;

enum {
    GRID_BITS = 61,
    LEAF_CORNERS = 8,
    MOST_SWEEPS = 16 /* one is enough unless the polygon touches itself */
};

typedef struct corner {
    int64_t x, y;
    uint32_t vertex;
    uint32_t latest_entry; /* in the queue; its earlier ones are void */
    uint32_t rank;         /* in the tree's order */
    struct corner *previous, *next;
    bool is_clipped;
} corner;

/* A k-d tree finds the corners in a triangle. A node is a range of ranks, and unless that is a leaf, it has a
 * box at the rank where it is halved. */
typedef struct box {
    int64_t left, right, bottom, top;
    uint32_t unclipped;
} box;

struct isti_triangulator {
    corner *corners;
    corner **ranked;
    box *boxes;
    corner **queue; /* corners that may be ears: each once a sweep, and two more for each one clipped */
    uint32_t count, left, queued;
    corner *any_left;
    uint32_t (*next_triangle)[3];
};

isti_triangulator *isti_triangulator_create(uint32_t most_corners) {
    isti_triangulator *ring = isti_new(1, sizeof *ring, "a polygon");
    if (!ring)
        return NULL;
    ring->corners = isti_new(most_corners, sizeof(corner), "a polygon");
    ring->ranked = isti_new(most_corners, sizeof(corner *), "a polygon");
    ring->boxes = isti_new(most_corners, sizeof(box), "a polygon");
    ring->queue = isti_new(most_corners, 3 * sizeof(corner *), "a polygon");
    if (ring->corners && ring->ranked && ring->boxes && ring->queue)
        return ring;
    isti_triangulator_release(ring);
    return NULL;
}

void isti_triangulator_release(isti_triangulator *triangulator) {
    free(triangulator->corners);
    free(triangulator->ranked);
    free(triangulator->boxes);
    free(triangulator->queue);
    free(triangulator);
}

/* Adds twice the area of the shadow along each axis of the fan's triangle `index`. A long double neither
 * overflows nor underflows. */
static void add_normal(const isti_triangulator *ring, const double *coordinates, uint32_t index,
                       long double normal[3]) {
    const double *origin = coordinates + 3 * (size_t)ring->corners[0].vertex;
    const double *a = coordinates + 3 * (size_t)ring->corners[index + 1].vertex;
    const double *b = coordinates + 3 * (size_t)ring->corners[index + 2].vertex;
    for (int axis = 0; axis < 3; axis++) {
        int u = (axis + 1) % 3, v = (axis + 2) % 3;
        normal[axis] += ((long double)a[u] - origin[u]) * ((long double)b[v] - origin[v]) -
                        ((long double)a[v] - origin[v]) * ((long double)b[u] - origin[u]);
    }
}

/* A warped quadrilateral has no one right diagonal, so it keeps the customary one unless the two halves face
 * more than 120 degrees apart. Those of a flat concave one face 180 degrees apart. */
static bool is_unfolded_quadrilateral(const isti_triangulator *ring, const double *coordinates) {
    const long double cosine_of_fold = -0.5L;
    if (ring->count != 4)
        return false;
    long double first[3] = {0}, second[3] = {0};
    add_normal(ring, coordinates, 0, first);
    add_normal(ring, coordinates, 1, second);
    return isti_dot(first, second) >
           cosine_of_fold * sqrtl(isti_dot(first, first) * isti_dot(second, second));
}

/* The power of two that takes the polygon's coordinates on one axis to the grid. */
static int grid_shift(const isti_triangulator *ring, const double *on_axis) {
    double largest = 0;
    for (uint32_t i = 0; i < ring->count; i++)
        largest = fmax(largest, fabs(on_axis[3 * (size_t)ring->corners[i].vertex]));
    int exponent = 0;
    frexp(largest, &exponent);
    return GRID_BITS - exponent;
}

/* Afterwards the polygon runs anticlockwise. */
static void project(isti_triangulator *ring, const double *coordinates) {
    long double normal[3] = {0};
    for (uint32_t i = 0; i + 2 < ring->count; i++)
        add_normal(ring, coordinates, i, normal);
    int axis = fabsl(normal[1]) > fabsl(normal[0]);
    if (fabsl(normal[2]) > fabsl(normal[axis]))
        axis = 2;
    const double *xs = coordinates + (axis + (normal[axis] < 0 ? 2 : 1)) % 3;
    const double *ys = coordinates + (axis + (normal[axis] < 0 ? 1 : 2)) % 3;
    int x_shift = grid_shift(ring, xs), y_shift = grid_shift(ring, ys);
    for (uint32_t i = 0; i < ring->count; i++) {
        corner *c = &ring->corners[i];
        c->x = (int64_t)ldexp(xs[3 * (size_t)c->vertex], x_shift);
        c->y = (int64_t)ldexp(ys[3 * (size_t)c->vertex], y_shift);
    }
}

/* Positive if the path through a, b and c turns left. */
static int128 turn(const corner *a, const corner *b, const corner *c) {
    return (int128)(b->x - a->x) * (c->y - b->y) - (int128)(b->y - a->y) * (c->x - b->x);
}

/* The outline stands still or doubles back here, so clipping the corner takes no area. */
static bool is_spike(const corner *b) {
    const corner *a = b->previous, *c = b->next;
    return turn(a, b, c) == 0 &&
           (int128)(b->x - a->x) * (c->x - b->x) + (int128)(b->y - a->y) * (c->y - b->y) <= 0;
}

static bool coincide(const corner *a, const corner *b) {
    return a->x == b->x && a->y == b->y;
}

/* A fan is right if none of its triangles is turned over. That holds for every convex polygon. */
static bool fan_is_right(const isti_triangulator *ring) {
    for (uint32_t i = 1; i + 1 < ring->count; i++)
        if (turn(&ring->corners[0], &ring->corners[i], &ring->corners[i + 1]) < 0)
            return false;
    return true;
}

static int compare_x(const void *first, const void *second) {
    int64_t a = (*(corner *const *)first)->x, b = (*(corner *const *)second)->x;
    return (a > b) - (a < b);
}

static int compare_y(const void *first, const void *second) {
    int64_t a = (*(corner *const *)first)->y, b = (*(corner *const *)second)->y;
    return (a > b) - (a < b);
}

static box box_around(corner *const *corners, uint32_t count) {
    box around = {INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN, count};
    for (uint32_t i = 0; i < count; i++) {
        const corner *c = corners[i];
        around.left = c->x < around.left ? c->x : around.left;
        around.right = c->x > around.right ? c->x : around.right;
        around.bottom = c->y < around.bottom ? c->y : around.bottom;
        around.top = c->y > around.top ? c->y : around.top;
    }
    return around;
}

static void build_tree(isti_triangulator *ring, uint32_t begin, uint32_t end) {
    if (end - begin <= LEAF_CORNERS) {
        for (uint32_t rank = begin; rank < end; rank++)
            ring->ranked[rank]->rank = rank;
        return;
    }
    uint32_t middle = (begin + end) / 2;
    box around = ring->boxes[middle] = box_around(ring->ranked + begin, end - begin);
    bool is_wide = around.right - around.left > around.top - around.bottom;
    qsort(ring->ranked + begin, end - begin, sizeof(corner *), is_wide ? compare_x : compare_y);
    build_tree(ring, begin, middle);
    build_tree(ring, middle, end);
}

static void remove_from_tree(isti_triangulator *ring, corner *c) {
    c->is_clipped = true;
    for (uint32_t begin = 0, end = ring->count; end - begin > LEAF_CORNERS;) {
        uint32_t middle = (begin + end) / 2;
        ring->boxes[middle].unclipped--;
        if (c->rank < middle)
            end = middle;
        else
            begin = middle;
    }
}

/* An anticlockwise triangle. */
typedef struct ear {
    corner *corners[3];
    box around;
} ear;

static bool may_meet(const ear *triangle, const box *node) {
    const box *around = &triangle->around;
    if (node->unclipped == 0 || node->left > around->right || node->right < around->left ||
        node->bottom > around->top || node->top < around->bottom)
        return false;
    for (int k = 0; k < 3; k++) {
        const corner *a = triangle->corners[k], *b = triangle->corners[(k + 1) % 3];
        corner innermost = {b->y > a->y ? node->left : node->right, b->x > a->x ? node->top : node->bottom};
        if (turn(a, b, &innermost) < 0)
            return false;
    }
    return true;
}

static bool holds_corner(const isti_triangulator *ring, const ear *triangle, uint32_t begin, uint32_t end) {
    uint32_t middle = (begin + end) / 2;
    if (end - begin > LEAF_CORNERS)
        return may_meet(triangle, &ring->boxes[middle]) &&
               (holds_corner(ring, triangle, begin, middle) || holds_corner(ring, triangle, middle, end));
    const corner *a = triangle->corners[0], *b = triangle->corners[1], *c = triangle->corners[2];
    for (uint32_t rank = begin; rank < end; rank++) {
        const corner *p = ring->ranked[rank];
        if (!p->is_clipped && turn(c, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 &&
            !coincide(p, a) && !coincide(p, b) && !coincide(p, c))
            return true;
    }
    return false;
}

static bool is_ear(const isti_triangulator *ring, corner *b) {
    if (turn(b->previous, b, b->next) <= 0)
        return false;
    ear triangle = {{b->previous, b, b->next}};
    triangle.around = box_around(triangle.corners, 3);
    return !holds_corner(ring, &triangle, 0, ring->count);
}

static void enqueue(isti_triangulator *ring, corner *c) {
    c->latest_entry = ring->queued;
    ring->queue[ring->queued++] = c;
}

static void clip(isti_triangulator *ring, corner *b) {
    corner *a = b->previous, *c = b->next;
    uint32_t *triangle = *ring->next_triangle++;
    triangle[0] = a->vertex;
    triangle[1] = b->vertex;
    triangle[2] = c->vertex;
    remove_from_tree(ring, b);
    a->next = c;
    c->previous = a;
    ring->any_left = a;
    ring->left--;
    enqueue(ring, a);
    enqueue(ring, c);
}

/* Spikes go at once: is_ear overlooks corners that coincide with its own, which is sound only without them.
 */
static void clip_with_spikes(isti_triangulator *ring, corner *b) {
    while (b && ring->left > 2) {
        clip(ring, b);
        corner *a = b->previous, *c = b->next;
        b = is_spike(a) ? a : is_spike(c) ? c : NULL;
    }
}

/* A clipped corner's neighbours wait for the others, which keeps triangles small. */
static void sweep(isti_triangulator *ring) {
    ring->queued = 0;
    for (uint32_t i = 0; i < ring->count; i++)
        enqueue(ring, &ring->corners[i]);
    for (uint32_t entry = 0; entry < ring->queued && ring->left > 2; entry++) {
        corner *c = ring->queue[entry];
        if (!c->is_clipped && c->latest_entry == entry && is_ear(ring, c))
            clip_with_spikes(ring, c);
    }
}

static void clip_ears(isti_triangulator *ring) {
    for (uint32_t i = 0; i < ring->count; i++) {
        corner *c = ring->ranked[i] = &ring->corners[i];
        c->next = &ring->corners[(i + 1) % ring->count];
        c->next->previous = c;
    }
    build_tree(ring, 0, ring->count);
    for (uint32_t i = 0; i < ring->count; i++)
        if (!ring->corners[i].is_clipped && is_spike(&ring->corners[i]))
            clip_with_spikes(ring, &ring->corners[i]);
    for (int sweeps = 0; sweeps < MOST_SWEEPS && ring->left > 2; sweeps++) {
        uint32_t before = ring->left;
        sweep(ring);
        if (ring->left == before)
            break;
    }
    while (ring->left > 2)
        clip(ring, ring->any_left->next);
}

static void take_fan(isti_triangulator *ring, uint32_t corners, uint32_t (*triangles)[3]) {
    for (uint32_t i = 0; i < corners; i++)
        ring->corners[i] = (corner){.vertex = i < 2 ? triangles[0][i] : triangles[i - 2][2]};
    ring->count = ring->left = corners;
    ring->queued = 0;
    ring->any_left = ring->corners;
    ring->next_triangle = triangles;
}

void isti_triangulate(isti_triangulator *triangulator, const double *coordinates, uint32_t corners,
                      uint32_t (*triangles)[3]) {
    take_fan(triangulator, corners, triangles);
    if (is_unfolded_quadrilateral(triangulator, coordinates))
        return;
    project(triangulator, coordinates);
    if (!fan_is_right(triangulator))
        clip_ears(triangulator);
}

void isti_triangulate_without_fan(isti_triangulator *triangulator, const double *coordinates,
                                  uint32_t corners, uint32_t (*triangles)[3]) {
    take_fan(triangulator, corners, triangles);
    project(triangulator, coordinates);
    clip_ears(triangulator);
}
