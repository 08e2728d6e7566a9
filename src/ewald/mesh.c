#include "ewald/mesh.h"

#include "base/memory.h"
#include "ewald/slabs.h"
#include "ewald/small_grid.h"
#include "ewald/spread.h"

#include <stdlib.h>

struct mesh {
    struct domain *domain;
    const struct point *charged_points; /* Of the home atoms. */
    struct mesh_grid grid;
    struct influence influence;
    int32_t *charges;
    const float *potential;
    /* With one rank: */
    struct fft *fft;
    float *values; /* First the charges, then the potential. */
    struct complex_float *modes;
    /* With several: */
    struct slabs *slabs;
    struct enter_brick_args brick;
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

/* Room for the brick of a block whose atoms straddle two columns of the domain's order, and have drifted. A block that
   needs more takes 15 us on an H100. A large system hides that; a small one has shared memory to spare. */
static int tile_points(const struct domain *domain, const struct ewald_plan *plan)
{
    const int most = 11 * 1024;
    const bool has_idle_multiprocessors = domain->atoms.home_count < 256 * domain->device->multiprocessors;
    double points = has_idle_multiprocessors ? 2.5 : 1;
    for (int axis = 0; axis < 3; axis++) {
        double turns = (axis == 1 ? 2.0 : 1.0) / domain->sort.grid.axis[int_min(axis, 1)].per_turn;
        double length = turns * dvec3_length(domain->plan.survey.cell.edge[int_min(axis, 1)]) + 2;
        points *= ceil(length * plan->size[axis] / dvec3_length(domain->plan.survey.cell.edge[axis])) + plan->order;
    }
    return round_up((int)fmin(points, most), 4);
}

static int grid_points(const struct mesh *mesh)
{
    return mesh->grid.size[0] * mesh->grid.size[1] * mesh->grid.size[2];
}

static int mode_count(const struct mesh *mesh)
{
    return mesh->influence.size[0] * mesh->influence.lines;
}

static void allocate_grid(struct mesh *mesh)
{
    struct device *device = mesh->domain->device;
    TS_DEVICE_FREE(device, mesh->charges, mesh->grid.padded);
    mesh->charges = TS_DEVICE_NEW(device, int32_t, grid_points(mesh));
    if (!device->is_gpu)
        mesh->grid.padded = memory_reserve(device->threads * padded_points(&mesh->grid), sizeof(float));
}

static void create_whole_grid(struct mesh *mesh)
{
    struct device *device = mesh->domain->device;
    allocate_grid(mesh);
    mesh->potential = mesh->values = TS_DEVICE_NEW(device, float, grid_points(mesh));
    mesh->modes = TS_DEVICE_NEW(device, struct complex_float, mode_count(mesh));
    if (!device->is_gpu || !small_grid_suits(mesh->grid.size))
        mesh->fft = fft_create(device, mesh->grid.size, mesh->values, mesh->modes);
}

void mesh_follow_layout(struct mesh *mesh)
{
    if (!mesh)
        return;
    const struct brick brick = slabs_follow_layout(mesh->slabs, &mesh->potential);
    for (int axis = 0; axis < 3; axis++) {
        const double spacing = TURN / mesh->influence.size[axis];
        const int size = mesh->grid.size[axis] = brick.size[axis], first_points = size - mesh->grid.order + 1;
        mesh->brick.axis[axis] = (struct brick_axis){
            (uint32_t)ceil(brick.origin[axis] * spacing),
            size == mesh->influence.size[axis] ? UINT32_MAX : (uint32_t)(first_points * spacing) - 2,
            llround(TURN * mesh->influence.size[axis] / size), size};
    }
    allocate_grid(mesh);
}

static void create_brick(struct mesh *mesh)
{
    const struct atoms *atoms = &mesh->domain->atoms;
    mesh->brick.in_brick = TS_DEVICE_NEW(mesh->domain->device, struct point, atoms->capacity);
    mesh->brick.order = mesh->grid.order;
    mesh->brick.footprint = slabs_footprint(mesh->slabs);
    mesh->brick.coarse = atoms->coarse;
    mesh->brick.status = atoms->status;
    mesh_follow_layout(mesh);
}

struct mesh *mesh_create(struct domain *domain, const struct ewald_plan *plan, const struct split *split, double factor,
                         double wander)
{
    struct device *device = domain->device;
    const int *size = plan->size;
    struct window window = window_prolate(plan->order, plan->window_bandwidth);
    struct mesh *mesh = TS_NEW(struct mesh, 1);
    mesh->domain = domain;
    mesh->charged_points = domain->atoms.positions;
    /* An atom that leaves its brick ends the run, so the margin is far wider than the pair lists' buffers. */
    if (!domain_is_alone(domain))
        mesh->slabs = slabs_create(domain, size, plan->order, domain->plan.anchor_reach + fmax(2 * wander, 4));
    const struct span lines =
        mesh->slabs ? slabs_own_lines(mesh->slabs) : (struct span){0, size[1] * (size[2] / 2 + 1)};
    mesh->grid = (struct mesh_grid){.size = {size[0], size[1], size[2]},
                                    .order = plan->order,
                                    .per_turn = {(float)size[0], (float)size[1], (float)size[2]},
                                    .tile_points = tile_points(domain, plan)};
    for (int m = 0; m < plan->order; m++)
        for (int k = 0; k < plan->order; k++)
            window.coefficient[m][k] = mesh->grid.window[m][k] = (float)window.coefficient[m][k];
    mesh->influence = (struct influence){
        .size = {size[0], size[1], size[2]},
        .first_line = lines.first,
        .lines = lines.count,
        .modes = {upload_modes(device, &window, size[0]), upload_modes(device, &window, size[1]),
                  upload_modes(device, &window, size[2])},
        .transform = upload_transform(device, &split->transform),
        .cutoff = (float)plan->cutoff,
        .factor = (float)factor,
        .box = domain->atoms.box,
        .stored = TS_DEVICE_NEW(device, float, (size_t)size[0] * lines.count),
        .tallies = domain->atoms.tallies,
    };
    (mesh->slabs ? create_brick : create_whole_grid)(mesh);
    return mesh;
}

void mesh_destroy(struct mesh *mesh)
{
    if (!mesh)
        return;
    const struct influence *influence = &mesh->influence;
    fft_destroy(mesh->fft);
    slabs_destroy(mesh->slabs);
    TS_DEVICE_FREE(mesh->domain->device, mesh->grid.padded, (void *)influence->modes[0], (void *)influence->modes[1],
                   (void *)influence->modes[2], (void *)influence->transform, influence->stored, mesh->charges,
                   mesh->values, mesh->modes, mesh->brick.in_brick);
    free(mesh);
}

void mesh_use_points(struct mesh *mesh, const struct point *points)
{
    mesh->charged_points = points;
}

static const struct point *points_on_grid(const struct mesh *mesh)
{
    return mesh->slabs ? mesh->brick.in_brick : mesh->charged_points;
}

void mesh_start(struct mesh *mesh, bool cell_changed, enum wanted wanted)
{
    struct device *device = mesh->domain->device;
    const int count = mesh->domain->atoms.home_count;
    mesh->influence.refresh = cell_changed;
    mesh->influence.wanted = wanted;
    mesh->brick.positions = mesh->charged_points;
    mesh->brick.count = count;
    if (mesh->slabs) {
        device_zero(device, mesh->brick.footprint, sizeof *mesh->brick.footprint);
        TS_LAUNCH(device, enter_brick, count, &mesh->brick);
    }
    TS_LAUNCH(device, spread_charges, count,
              &((struct spread_charges_args){mesh->grid, points_on_grid(mesh), mesh->charges}));
    if (mesh->slabs)
        slabs_start(mesh->slabs, mesh->charges, &mesh->influence);
}

void mesh_advance(struct mesh *mesh)
{
    slabs_advance(mesh->slabs);
}

bool mesh_can_advance(const struct mesh *mesh)
{
    return slabs_can_advance(mesh->slabs);
}

static void solve_whole_grid(struct mesh *mesh)
{
    struct device *device = mesh->domain->device;
#ifdef TS_HAVE_CUDA
    if (!mesh->fft) {
        small_grid_solve(device, &(struct small_grid_args){mesh->influence, mesh->charges, mesh->modes, mesh->values});
        return;
    }
#endif
    if (!device->is_gpu && influence_is_stored(&mesh->influence)) {
        fft_convolve(mesh->fft, (struct fft_filter){mesh->influence.stored, mesh->charges, 1 / CHARGE_UNITS});
        return;
    }
    TS_LAUNCH(device, take_charges, grid_points(mesh) / 4, &((struct take_charges_args){mesh->charges, mesh->values}));
    fft_forward(mesh->fft);
    TS_LAUNCH(device, solve_modes, mode_count(mesh), &((struct solve_modes_args){mesh->influence, mesh->modes}));
    fft_backward(mesh->fft);
}

void mesh_finish(struct mesh *mesh)
{
    const struct atoms *atoms = &mesh->domain->atoms;
    if (mesh->slabs)
        while (slabs_advance(mesh->slabs))
            continue;
    else
        solve_whole_grid(mesh);
    struct gather_forces_args args = {mesh->grid, points_on_grid(mesh), mesh->potential, atoms->box,
                                      atoms->slow_forces.narrow ? atoms->slow_forces : atoms->forces};
    TS_LAUNCH(mesh->domain->device, gather_forces, atoms->home_count, &args);
}
