#include "analysis/map/coulomb.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

/* Beta times the spacing. With splines of order 6 it leaves errors of some 1e-5 of a Gaussian's own potential. */
#define RESOLUTION 0.3
#define MOST_MESH_POINTS 1e9

/* What spreading and interpolating together multiply each wave by. */
static double *upload_responses(struct device *device, int size)
{
    float weight[SPLINE_ORDER];
    spline_weights(0, weight);
    double *responses = TS_NEW(double, size);
    for (int wave = 0; wave < size; wave++) {
        double sum = 0;
        for (int i = 0; i < SPLINE_ORDER; i++)
            sum += weight[i] * cos(2 * PI * wave * (i - SPLINE_ORDER / 2.0) / size);
        responses[wave] = sum * sum;
    }
    double *uploaded = device_duplicate(device, responses, size, sizeof *responses);
    free(responses);
    return uploaded;
}

void coulomb_mesh_clear(struct device *device, struct coulomb_mesh *mesh)
{
    if (mesh->fft)
        fft_destroy(mesh->fft);
    TS_DEVICE_FREE(device, mesh->counts, mesh->values, mesh->modes, mesh->responses[0], mesh->responses[1],
                   mesh->responses[2]);
    *mesh = (struct coulomb_mesh){0};
}

static int point_count(const struct coulomb_mesh *mesh)
{
    return mesh->size[0] * mesh->size[1] * mesh->size[2];
}

static int mode_count(const struct coulomb_mesh *mesh)
{
    return mesh->size[0] * mesh->size[1] * (mesh->size[2] / 2 + 1);
}

static void resize(struct device *device, struct coulomb_mesh *mesh, const int size[3])
{
    coulomb_mesh_clear(device, mesh);
    for (int axis = 0; axis < 3; axis++) {
        mesh->size[axis] = size[axis];
        mesh->responses[axis] = upload_responses(device, size[axis]);
    }
    mesh->counts = TS_DEVICE_NEW(device, int64_t, point_count(mesh));
    mesh->values = TS_DEVICE_NEW(device, float, point_count(mesh));
    mesh->modes = TS_DEVICE_NEW(device, struct complex_float, mode_count(mesh));
    mesh->fft = fft_create(device, size, mesh->values, mesh->modes);
}

static bool fit_cell(struct device *device, struct coulomb_mesh *mesh, const struct cell *cell, double beta,
                     struct error *error)
{
    if (cell_periodic_axes(cell) < 3 || !(cell_volume(cell) > 0))
        return error_set(error, "the periodic potential needs a cell with three edges");
    double least[3], points = 1;
    for (int axis = 0; axis < 3; axis++) {
        least[axis] = fmax(dvec3_length(cell->edge[axis]) * beta / RESOLUTION, SPLINE_ORDER);
        points *= least[axis];
    }
    if (!(points <= MOST_MESH_POINTS))
        return error_set(error, "this cell needs a mesh of %.2g points, too many; use a wider smoothing", points);
    int size[3] = {fft_size_from(least[0]), fft_size_from(least[1]), fft_size_from(least[2])};
    if (memcmp(size, mesh->size, sizeof size) != 0)
        resize(device, mesh, size);
    for (int axis = 0; axis < 3; axis++)
        mesh->reciprocal[axis] = cell_reciprocal(cell, axis);
    return true;
}

bool coulomb_mesh_solve(struct device *device, struct coulomb_mesh *mesh, const struct cell *cell, double beta,
                        struct charged_atoms sources, struct error *error)
{
    if (!fit_cell(device, mesh, cell, beta, error))
        return false;
    struct coulomb_spread_args spread = {*mesh, sources};
    TS_LAUNCH(device, coulomb_spread, sources.count, &spread);
    TS_LAUNCH(device, coulomb_collect, point_count(mesh), &(struct coulomb_collect_args){*mesh});
    fft_forward(mesh->fft);
    struct coulomb_green_args green = {*mesh, beta, cell_volume(cell)};
    TS_LAUNCH(device, coulomb_green, mode_count(mesh), &green);
    fft_backward(mesh->fft);
    return true;
}
