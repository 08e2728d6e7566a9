#include "analysis/map/coulomb.h"

#include "base/intrinsics.h"
#include "base/units.h"

#define COUNTS_PER_CHARGE 68719476736.0 /* 2^36 */

TS_INLINE void coulomb_pack_item(const struct coulomb_pack_args *a, int item)
{
    int atom = a->sources.atoms[item];
    a->packed[item].position = vec3_from(dvec3_sub(a->sources.positions[atom], a->middle));
    a->packed[item].charge = (float)a->sources.charges[atom];
}

TS_KERNEL(coulomb_pack)

TS_INLINE void coulomb_spread_item(const struct coulomb_spread_args *a, int item)
{
    int atom = a->sources.atoms[item];
    struct spline spline = spline_at(&a->mesh, a->sources.positions[atom]);
    float counts = (float)(COUNTS_PER_CHARGE * a->sources.charges[atom]);
    for (int i = 0; i < SPLINE_ORDER; i++)
        for (int j = 0; j < SPLINE_ORDER; j++) {
            int64_t *row = a->mesh.counts + spline_row(&a->mesh, &spline, i, j);
            float share = counts * spline.weight[0][i] * spline.weight[1][j];
            for (int k = 0; k < SPLINE_ORDER; k++)
                atomic_add_int64(&row[spline.index[2][k]], (int64_t)(share * spline.weight[2][k]));
        }
}

TS_KERNEL(coulomb_spread)

TS_INLINE void coulomb_collect_item(const struct coulomb_collect_args *a, int item)
{
    a->mesh.values[item] = (float)a->mesh.counts[item] * (float)(1 / COUNTS_PER_CHARGE);
    a->mesh.counts[item] = 0;
}

TS_KERNEL(coulomb_collect)

TS_INLINE void coulomb_green_item(const struct coulomb_green_args *a, int item)
{
    const int *size = a->mesh.size;
    int row = size[2] / 2 + 1, index[3] = {item / row / size[1], item / row % size[1], item % row};
    struct dvec3 wave = {0, 0, 0};
    double response = 1;
    for (int axis = 0; axis < 3; axis++) {
        int turns = 2 * index[axis] > size[axis] ? index[axis] - size[axis] : index[axis];
        wave = dvec3_add_scaled(wave, turns, a->mesh.reciprocal[axis]);
        response *= a->mesh.responses[axis][index[axis]];
    }
    double square = dvec3_dot(wave, wave), exponent = PI * PI * square / (a->beta * a->beta);
    float green = square > 0 && exponent < 30 ? (float)(exp(-exponent) / (PI * a->volume * square * response)) : 0;
    a->mesh.modes[item].re *= green;
    a->mesh.modes[item].im *= green;
}

TS_KERNEL(coulomb_green)

TS_INLINE float interpolate(const struct coulomb_mesh *mesh, struct dvec3 point)
{
    struct spline spline = spline_at(mesh, point);
    float sum = 0;
    for (int i = 0; i < SPLINE_ORDER; i++)
        for (int j = 0; j < SPLINE_ORDER; j++) {
            const float *row = mesh->values + spline_row(mesh, &spline, i, j);
            float along = 0;
            for (int k = 0; k < SPLINE_ORDER; k++)
                along += spline.weight[2][k] * row[spline.index[2][k]];
            sum += spline.weight[0][i] * spline.weight[1][j] * along;
        }
    return sum;
}

/* For a coincident charge, this takes back what the mesh holds of it. */
TS_INLINE float screened_inverse(float distance, float beta)
{
    return distance > COINCIDENT_DISTANCE ? erfcf(beta * distance) / distance : -2 * beta / sqrtf((float)PI);
}

TS_INLINE void coulomb_periodic_item(const struct coulomb_periodic_args *a, int item)
{
    struct dvec3 point = dvec3_add(a->middle, dvec3_from(a->points[item]));
    double sum = interpolate(&a->mesh, point) + a->background;
    if (a->cutoff > 0)
        for (struct bin_walk walk = bin_walk_start(&a->near, point); bin_walk_next(&a->near, &walk);)
            for (int slot = walk.first; slot < walk.end; slot++) {
                struct binned_atom source = a->near.atoms[slot];
                struct vec3 d = vec3_sub(source.position, walk.centre);
                if (vec3_dot(d, d) < a->cutoff * a->cutoff)
                    sum += a->charges[source.atom] * screened_inverse(vec3_length(d), a->beta);
            }
    a->potential[item] = COULOMB_CONSTANT * sum;
}

TS_KERNEL(coulomb_periodic)
