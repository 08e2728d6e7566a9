#include "analysis/orbital/evaluate.h"

#include "analysis/orbital/field_kernels.h"
#include "base/atomic_units.h"
#include "base/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* A Gaussian is left out of a tile where it adds less than this to every orbital: a tenth of what single precision
   resolves of an amplitude of 0.1. */
#define NEGLIGIBLE_AMPLITUDE 1e-9

/* The first of a rank's items, when they are dealt in whole groups. */
static int first_of_rank(const struct comm *comm, int rank, int count, int group)
{
    int64_t groups = divide_up(count, group);
    return int_min((int)(groups * rank / (comm ? comm_size(comm) : 1)) * group, count);
}

void field_at_points(struct device *device, struct comm *comm, const struct field *field, const struct dvec3 *points,
                     int count, double *values)
{
    int rank = comm ? comm_rank(comm) : ROOT;
    int first = first_of_rank(comm, rank, count, 1), mine = first_of_rank(comm, rank + 1, count, 1) - first;
    struct dvec3 *in_bohr = TS_NEW(struct dvec3, mine);
    for (int i = 0; i < mine; i++)
        in_bohr[i] = dvec3_scale(points[first + i], 1 / ANGSTROMS_PER_BOHR);
    struct field copy = *field;
    size_t orbitals = field->orbital_count;
    copy.gaussians.items =
        device_duplicate(device, copy.gaussians.items, copy.gaussians.count, sizeof(struct gaussian));
    copy.weights = device_duplicate(device, copy.weights, orbitals * copy.gaussians.term_count, sizeof(double));
    copy.occupations = device_duplicate(device, copy.occupations, orbitals, sizeof(double));
    struct field_points_args args = {copy, device_duplicate(device, in_bohr, mine, sizeof *in_bohr),
                                     TS_DEVICE_NEW(device, double, mine)};
    TS_LAUNCH(device, field_points, mine, &args);
    memset(values, 0, count * sizeof *values);
    device_download(device, values + first, args.values, mine * sizeof *values);
    if (comm)
        comm_sum_double(comm, values, count);
    void *blocks[] = {copy.gaussians.items, copy.weights, copy.occupations, (void *)args.points, args.values};
    for (int i = 0; i < TS_COUNT(blocks); i++)
        device_free(device, blocks[i]);
    free(in_bohr);
}

/* Where the sum of the weights' sizes, times u^degree exp(-u^2), has become negligible. */
static float reach_squared(const struct field *field, const struct gaussian *gaussian)
{
    double largest = 0;
    for (size_t orbital = 0; orbital < (size_t)field->orbital_count; orbital++) {
        const double *weights = field->weights + orbital * field->gaussians.term_count + gaussian->first_term;
        double sum = 0;
        for (int term = 0; term < terms_up_to(gaussian->degree); term++)
            sum += fabs(weights[term]);
        largest = fmax(largest, sum);
    }
    if (largest < NEGLIGIBLE_AMPLITUDE)
        return 0;
    double square = 100;
    for (int pass = 0; pass < 4; pass++)
        square = log(largest / NEGLIGIBLE_AMPLITUDE) + gaussian->degree * log(fmax(square, 1)) / 2;
    return (float)(square / gaussian->exponent);
}

static float *upload_as_floats(struct device *device, const double *values, size_t count)
{
    float *narrowed = TS_NEW(float, count);
    for (size_t i = 0; i < count; i++)
        narrowed[i] = (float)values[i];
    float *block = device_duplicate(device, narrowed, count, sizeof *narrowed);
    free(narrowed);
    return block;
}

static struct field_grid upload_field(struct device *device, const struct field *field)
{
    const struct gaussians *gaussians = &field->gaussians;
    struct field_grid work = {
        .kind = field->kind,
        .gaussian_count = gaussians->count,
        .term_count = gaussians->term_count,
        .orbital_count = field->orbital_count,
        .mask_words = divide_up(gaussians->count, MASK_BITS),
        .gaussians = device_duplicate(device, gaussians->items, gaussians->count, sizeof(struct gaussian)),
        .weights = upload_as_floats(device, field->weights, (size_t)field->orbital_count * gaussians->term_count),
        .occupations = upload_as_floats(device, field->occupations, field->orbital_count),
    };
    struct tabled_gaussian *tabled = TS_NEW(struct tabled_gaussian, gaussians->count);
    for (int g = 0; g < gaussians->count; g++) {
        const struct gaussian *gaussian = &gaussians->items[g];
        tabled[g] = (struct tabled_gaussian){gaussian->degree, gaussian->first_term, work.row_count,
                                             reach_squared(field, gaussian)};
        work.row_count += gaussian->degree + 1;
    }
    work.tabled = device_duplicate(device, tabled, gaussians->count, sizeof *tabled);
    free(tabled);
    return work;
}

void field_tiles_cpu(struct device *device, int count, const struct field_tiles_args *args)
{
#pragma omp parallel for schedule(dynamic, 4) num_threads(device->threads)
    for (int tile = 0; tile < count; tile++)
        TS_SIMD_PICK(device->isa, field_tile)(&args->grid, tile);
}

static double evaluate_planes(struct device *device, const struct field *field, const struct grid *grid, int first,
                              int count, float *values)
{
    struct field_grid work = upload_field(device, field);
    work.first_plane = first;
    for (int axis = 0; axis < 3; axis++) {
        work.size[axis] = axis == 0 ? count : grid->size[axis];
        work.tiles[axis] = divide_up(work.size[axis], tile_width(axis));
        work.origin[axis] = dvec3_at(grid->origin, axis) / ANGSTROMS_PER_BOHR;
        work.step[axis] = dvec3_at(grid->step[axis], axis) / ANGSTROMS_PER_BOHR;
        work.tables[axis] = TS_DEVICE_NEW(device, float, (size_t)work.tiles[axis] * tile_width(axis) * work.row_count);
    }
    int tiles = work.tiles[0] * work.tiles[1] * work.tiles[2];
    size_t points = (size_t)count * grid->size[1] * grid->size[2];
    work.masks = TS_DEVICE_NEW(device, uint32_t, (size_t)tiles * work.mask_words);
    work.values = device->is_gpu ? TS_DEVICE_NEW(device, float, points) : values;

    device_wait(device);
    double start = omp_get_wtime();
    TS_LAUNCH(device, field_tables, 3 * work.gaussian_count, &(struct field_tables_args){work});
    TS_LAUNCH(device, field_masks, tiles, &(struct field_masks_args){work});
    TS_LAUNCH(device, field_tiles, tiles, &(struct field_tiles_args){work});
    device_wait(device);
    double seconds = omp_get_wtime() - start;

    if (device->is_gpu) {
        device_download(device, values, work.values, points * sizeof *values);
        device_free(device, work.values);
    }
    const void *blocks[] = {work.gaussians, work.tabled,    work.weights,   work.occupations,
                            work.tables[0], work.tables[1], work.tables[2], work.masks};
    for (int i = 0; i < TS_COUNT(blocks); i++)
        device_free(device, (void *)blocks[i]);
    return seconds;
}

/* The root's own planes come first and are already in place. */
static void gather_planes(struct comm *comm, struct grid *grid, float *mine, int count)
{
    int ranks = comm_size(comm);
    bool is_root = comm_rank(comm) == ROOT;
    int32_t *sending = TS_NEW(int32_t, ranks + 1), *receiving = TS_NEW(int32_t, ranks + 1);
    for (int rank = 0; rank <= ranks; rank++) {
        sending[rank] = !is_root && rank > ROOT ? count : 0;
        receiving[rank] = is_root ? first_of_rank(comm, int_max(rank, 1), grid->size[0], TILE_X) : 0;
    }
    comm_exchange(comm, (struct comm_parcels){mine, sending}, (struct comm_parcels){grid->values, receiving},
                  (size_t)grid->size[1] * grid->size[2] * sizeof(float));
    free(sending);
    free(receiving);
}

double field_on_grid(struct device *device, struct comm *comm, const struct field *field, struct grid *grid)
{
    int rank = comm ? comm_rank(comm) : ROOT, first = first_of_rank(comm, rank, grid->size[0], TILE_X);
    int count = first_of_rank(comm, rank + 1, grid->size[0], TILE_X) - first;
    float *mine = rank == ROOT ? grid->values : TS_NEW(float, (size_t)count * grid->size[1] * grid->size[2]);
    double seconds = count > 0 ? evaluate_planes(device, field, grid, first, count, mine) : 0;
    if (comm && comm_size(comm) > 1)
        gather_planes(comm, grid, mine, count);
    if (rank != ROOT)
        free(mine);
    return seconds;
}
