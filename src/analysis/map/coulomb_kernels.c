#include "analysis/map/coulomb.h"

#include "base/units.h"

TS_INLINE void coulomb_pack_item(const struct coulomb_pack_args *a, int item)
{
    a->packed[item].position = vec3_from(dvec3_sub(a->positions[a->atoms[item]], a->middle));
    a->packed[item].charge = (float)a->charges[a->atoms[item]];
}

TS_KERNEL(coulomb_pack)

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
