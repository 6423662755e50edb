/* Each MPI rank back-projects its own tracks on its own GPU, and the ranks sum their images.
 * Usage: mpirun -n 4 back_projection_mpi [DEVICE] */
#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum {
    SIDE = 32,
    VOXELS = SIDE * SIDE * SIDE,
    TRACKS = 20000
};

IST_RECORD(track, (double, start, 3), (double, end, 3), (double, value));

static const ist_voxel_grid grid = {{SIDE, SIDE, SIDE}, {2.0 / SIDE, 2.0 / SIDE, 2.0 / SIDE}, {-1, -1, -1}};

/* It stands for a detector's file. Each track lies within the grid, and has the length 1.5. */
static track read_track(int index) {
    double angle = 2.4 * index, x = 0.75 * cos(angle), y = 0.75 * sin(angle);
    double shift = 0.2 * sin(0.37 * index), z = 1.9 * index / TRACKS - 0.95;
    return (track){{shift - x, -y, z}, {shift + x, y, z}, 1 + index % 3};
}

/* Makes the image of every `step`th track from `first` on. */
static ist_status back_project(ist_device *device, int first, int step, ist_image **image) {
    static track tracks[TRACKS];
    uint64_t count = 0;
    for (int index = first; index < TRACKS; index += step)
        tracks[count++] = read_track(index);
    ist_ref mine = ist_span_ref(IST_TYPED(track, tracks), count);
    ist_array_options options = {.preferred_device = ist_device_name(device)};
    IST_TRY(ist_image_create(IST_TYPE(double), &grid, &options, NULL, image));
    return ist_voxels_back_project(ist_part_of(mine, "value"), ist_part_of(mine, "start"),
                                   ist_part_of(mine, "end"), NULL, ist_image_part(*image, NULL), NULL);
}

/* The lease waits for the GPU and brings the voxels to the host, so any MPI will do. The sum goes back when
 * the GPU next needs the image. */
static ist_status sum_across_ranks(ist_image *image) {
    ist_strided_view voxels;
    ist_lease *lease = NULL;
    IST_TRY(
        ist_part_acquire(ist_image_part(image, NULL), ist_device_cpu(), IST_WRITE, NULL, &voxels, &lease));
    MPI_Allreduce(MPI_IN_PLACE, voxels.data, VOXELS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return ist_lease_release(lease);
}

/* The sum must hold each track's value times its length, and equal the image that one process makes. Only the
 * order of the terms differs. */
static ist_status check(ist_image *summed, ist_image *whole, int rank, ist_device *device) {
    ist_part sum = ist_image_part(summed, NULL), difference = ist_image_part(whole, NULL);
    double expected = 0, mass = 0, error = 0;
    for (int index = 0; index < TRACKS; index++)
        expected += 1.5 * read_track(index).value;
    IST_TRY(ist_part_sum(sum, NULL, &mass));
    IST_TRY(ist_part_combine(sum, IST_COMBINE_SUBTRACT, difference, NULL, difference));
    IST_TRY(ist_part_magnitude(difference, NULL, difference));
    IST_TRY(ist_part_sum(difference, NULL, &error));
    printf("rank %d on %s: the image sums to %.6f of %.6f, and is %.1e from one process's\n", rank,
           ist_device_name(device), mass, expected, error);
    bool is_right = fabs(mass - expected) < 1e-9 * expected && error < 1e-9 * expected;
    return is_right ? IST_OK : ist_fail(IST_BAD_DATA, "the sum is wrong");
}

static ist_status run(const char *name, ist_image **summed, ist_image **whole) {
    int rank = 0, size = 0, local_rank = 0;
    MPI_Comm node;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);

    ist_device *device = NULL;
    IST_TRY(ist_device_get_for_rank(name, (uint32_t)local_rank, &device));
    IST_TRY(back_project(device, rank, size, summed));
    IST_TRY(sum_across_ranks(*summed));
    IST_TRY(back_project(device, 0, 1, whole));
    return check(*summed, *whole, rank, device);
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    ist_image *summed = NULL, *whole = NULL;
    if (run(argc > 1 ? argv[1] : "auto", &summed, &whole) != IST_OK) {
        fprintf(stderr, "back_projection_mpi: %s\n", ist_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1); /* the others may be waiting for this rank */
    }
    ist_image_release(summed);
    ist_image_release(whole);
    MPI_Finalize();
    return 0;
}
