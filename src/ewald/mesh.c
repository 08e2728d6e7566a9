#include "ewald/mesh.h"

#include "base/memory.h"
#include "ewald/small_grid.h"
#include "ewald/spread.h"

#include <stdlib.h>

struct mesh {
    struct domain *domain;
    const struct point *charged_points; /* Of the home atoms. */
    struct mesh_grid grid;
    struct influence influence;
    struct fft *fft;
    int points, mode_count;
    int32_t *charges;
    float *values; /* First the charges, then the potential. */
    struct complex_float *modes;
};

static const struct axis_mode *upload_modes(struct device *device, const struct window *window, int size)
{
    struct axis_mode *modes = TS_NEW(struct axis_mode, size);
    const double waves = size / (2 * PI);
    for (int index = 0; index < size; index++) {
        struct window_mode mode = window_mode_at(window, (2 * index <= size ? index : index - size) / waves);
        double mean = mode.sum[1] / mode.sum[0], variance = mode.sum[2] / mode.sum[0] - mean * mean;
        modes[index] =
            (struct axis_mode){{(float)(mode.theta[0] * waves), (float)(mode.theta[1] * waves)},
                               {(float)(mode.squared[0] / mode.sum[0]), (float)(mode.squared[1] / mode.sum[0])},
                               (float)mode.sum[0],
                               (float)(mean * waves),
                               (float)(variance * waves * waves)};
    }
    const struct axis_mode *uploaded = device_duplicate(device, modes, size, sizeof *modes);
    free(modes);
    return uploaded;
}

/* Hermite cubics, and a last row of zeros for all that lies beyond. */
static const struct wave_cubic *upload_transform(struct device *device, const struct split_transform *transform)
{
    struct wave_cubic cubics[WAVE_INTERVALS + 1] = {0};
    const double step = (double)WAVE_RANGE / WAVE_INTERVALS;
    for (int row = 0; row < WAVE_INTERVALS; row++) {
        double rise = transform->value[row + 1] - transform->value[row];
        double start = step * transform->slope[row], end = step * transform->slope[row + 1];
        cubics[row] = (struct wave_cubic){{(float)transform->value[row], (float)start,
                                           (float)(3 * rise - 2 * start - end), (float)(start + end - 2 * rise)}};
    }
    return device_duplicate(device, cubics, WAVE_INTERVALS + 1, sizeof *cubics);
}

/* Room for the brick of a block whose atoms straddle two columns of the domain's order, and have drifted. */
static int tile_points(const struct domain *domain, const struct ewald_plan *plan)
{
    const int most = 11 * 1024;
    double points = 1;
    for (int axis = 0; axis < 3; axis++) {
        double turns = (axis == 1 ? 2.0 : 1.0) / domain->sort.grid.axis[int_min(axis, 1)].per_turn;
        double length = turns * dvec3_length(domain->plan.survey.cell.edge[int_min(axis, 1)]) + 2;
        points *= ceil(length * plan->size[axis] / dvec3_length(domain->plan.survey.cell.edge[axis])) + plan->order;
    }
    return round_up((int)fmin(points, most), 4);
}

struct mesh *mesh_create(struct domain *domain, const struct ewald_plan *plan, const struct split *split, double factor)
{
    struct device *device = domain->device;
    const int *size = plan->size;
    struct window window = window_prolate(plan->order, plan->window_bandwidth);
    struct mesh *mesh = TS_NEW(struct mesh, 1);
    mesh->domain = domain;
    mesh->charged_points = domain->atoms.positions;
    mesh->points = size[0] * size[1] * size[2];
    mesh->mode_count = size[0] * size[1] * (size[2] / 2 + 1);
    mesh->grid = (struct mesh_grid){
        .size = {size[0], size[1], size[2]}, .order = plan->order, .tile_points = tile_points(domain, plan)};
    for (int m = 0; m < plan->order; m++)
        for (int k = 0; k < plan->order; k++)
            window.coefficient[m][k] = mesh->grid.window[m][k] = (float)window.coefficient[m][k];
    if (!device->is_gpu)
        mesh->grid.padded = TS_DEVICE_NEW(device, float, (device->threads + 1) * padded_points(&mesh->grid));
    mesh->influence = (struct influence){
        .size = {size[0], size[1], size[2]},
        .modes = {upload_modes(device, &window, size[0]), upload_modes(device, &window, size[1]),
                  upload_modes(device, &window, size[2])},
        .transform = upload_transform(device, &split->transform),
        .cutoff = (float)plan->cutoff,
        .factor = (float)factor,
        .box = domain->atoms.box,
        .stored = TS_DEVICE_NEW(device, float, mesh->mode_count),
        .tallies = comm_rank(domain->comm) == ROOT ? domain->atoms.tallies : NULL,
    };
    mesh->charges = TS_DEVICE_NEW(device, int32_t, mesh->points);
    mesh->values = TS_DEVICE_NEW(device, float, mesh->points);
    mesh->modes = TS_DEVICE_NEW(device, struct complex_float, mesh->mode_count);
    if (!device->is_gpu || !small_grid_suits(size))
        mesh->fft = fft_create(device, size, mesh->values, mesh->modes);
    return mesh;
}

void mesh_destroy(struct mesh *mesh)
{
    if (!mesh)
        return;
    const struct influence *influence = &mesh->influence;
    fft_destroy(mesh->fft);
    TS_DEVICE_FREE(mesh->domain->device, mesh->grid.padded, (void *)influence->modes[0], (void *)influence->modes[1],
                   (void *)influence->modes[2], (void *)influence->transform, influence->stored, mesh->charges,
                   mesh->values, mesh->modes);
    free(mesh);
}

void mesh_use_points(struct mesh *mesh, const struct point *points)
{
    mesh->charged_points = points;
}

void mesh_spread(struct mesh *mesh)
{
    const struct atoms *atoms = &mesh->domain->atoms;
    TS_LAUNCH(mesh->domain->device, spread_charges, atoms->home_count,
              &((struct spread_charges_args){mesh->grid, mesh->charged_points, mesh->charges}));
}

static void solve(struct mesh *mesh, const struct influence *influence)
{
    struct device *device = mesh->domain->device;
#ifdef TS_HAVE_CUDA
    if (!mesh->fft) {
        small_grid_solve(device, &(struct small_grid_args){*influence, mesh->charges, mesh->modes, mesh->values});
        return;
    }
#endif
    TS_LAUNCH(device, take_charges, mesh->points / 4, &((struct take_charges_args){mesh->charges, mesh->values}));
    fft_forward(mesh->fft);
    TS_LAUNCH(device, solve_modes, mesh->mode_count, &((struct solve_modes_args){*influence, mesh->modes}));
    fft_backward(mesh->fft);
}

void mesh_add_forces(struct mesh *mesh, bool cell_changed, enum wanted wanted)
{
    const struct atoms *atoms = &mesh->domain->atoms;
    struct influence influence = mesh->influence;
    influence.refresh = cell_changed;
    influence.wanted = wanted;
    domain_sum_int32(mesh->domain, mesh->charges, mesh->points);
    solve(mesh, &influence);
    struct gather_forces_args args = {mesh->grid, mesh->charged_points, mesh->values, atoms->box,
                                      atoms->slow_forces.narrow ? atoms->slow_forces : atoms->forces};
    TS_LAUNCH(mesh->domain->device, gather_forces, atoms->home_count, &args);
}
