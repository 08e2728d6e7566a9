#include "analysis/map/coulomb.h"

#include "base/memory.h"
#include "base/units.h"

#include <fftw3.h>
#include <stdlib.h>

/* Beta times the spacing. With splines of order 6 it leaves errors of some 1e-5 of a Gaussian's own potential. */
#define RESOLUTION 0.3
#define MOST_MESH_POINTS 1e9

static int smooth_size(double least)
{
    for (int size = int_max((int)ceil(least), SPLINE_ORDER);; size++) {
        int rest = size;
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return size;
    }
}

static void spread(const struct coulomb_mesh *mesh, struct dvec3 position, float charge)
{
    struct spline spline = spline_at(mesh, position);
    for (int i = 0; i < SPLINE_ORDER; i++)
        for (int j = 0; j < SPLINE_ORDER; j++) {
            float *row = mesh->values + spline_row(mesh, &spline, i, j);
            for (int k = 0; k < SPLINE_ORDER; k++)
                row[spline.index[2][k]] += charge * spline.weight[0][i] * spline.weight[1][j] * spline.weight[2][k];
        }
}

/* What spreading and interpolating together multiply each wave by. */
static double *spline_responses(int size)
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
    return responses;
}

static void apply_green_function(const struct coulomb_mesh *mesh, double volume, double beta, fftwf_complex *spectrum)
{
    const int *size = mesh->size;
    double *responses[3] = {spline_responses(size[0]), spline_responses(size[1]), spline_responses(size[2])};
    for (int i = 0; i < size[0]; i++)
        for (int j = 0; j < size[1]; j++) {
            struct dvec3 row = dvec3_add_scaled(dvec3_scale(mesh->reciprocal[0], 2 * i > size[0] ? i - size[0] : i),
                                                2 * j > size[1] ? j - size[1] : j, mesh->reciprocal[1]);
            for (int k = 0; k <= size[2] / 2; k++, spectrum++) {
                struct dvec3 wave = dvec3_add_scaled(row, k, mesh->reciprocal[2]);
                double square = dvec3_dot(wave, wave), exponent = PI * PI * square / (beta * beta), green = 0;
                if (square > 0 && exponent < 30)
                    green =
                        exp(-exponent) / (PI * volume * square * responses[0][i] * responses[1][j] * responses[2][k]);
                (*spectrum)[0] *= (float)green;
                (*spectrum)[1] *= (float)green;
            }
        }
    for (int axis = 0; axis < 3; axis++)
        free(responses[axis]);
}

static void transform(fftwf_plan plan)
{
    fftwf_execute(plan);
    fftwf_destroy_plan(plan);
}

bool coulomb_mesh_solve(struct coulomb_mesh *mesh, const struct cell *cell, double beta, const struct dvec3 *positions,
                        const double *charges, int atom_count, struct error *error)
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
    int *size = mesh->size;
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = smooth_size(least[axis]);
        mesh->reciprocal[axis] = cell_reciprocal(cell, axis);
    }
    mesh->values = TS_NEW(float, (size_t)size[0] * size[1] * size[2]);
    for (int atom = 0; atom < atom_count; atom++)
        if (charges[atom] != 0)
            spread(mesh, positions[atom], (float)charges[atom]);
    fftwf_complex *spectrum = memory_allocate((size_t)size[0] * size[1] * (size[2] / 2 + 1), sizeof *spectrum);
    transform(fftwf_plan_dft_r2c(3, size, mesh->values, spectrum, FFTW_ESTIMATE));
    apply_green_function(mesh, cell_volume(cell), beta, spectrum);
    transform(fftwf_plan_dft_c2r(3, size, spectrum, mesh->values, FFTW_ESTIMATE));
    free(spectrum);
    return true;
}
