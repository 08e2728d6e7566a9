#include "ewald/mesh_error.h"

/* Half the zone is sampled; the other half mirrors it. */
enum { ALIASES = 8, OCTANT = ZONE_POINTS * ZONE_POINTS * ZONE_POINTS, ZONE_SAMPLES = 4 * OCTANT };

static const double WAVE_STEP = (double)WAVE_RANGE / WAVE_INTERVALS;

struct zone_modes zone_modes_of(struct window window)
{
    struct zone_modes modes;
    for (int point = 0; point < ZONE_POINTS; point++)
        modes.at[point] = window_mode_at(&window, PI * (point + 0.5) / ZONE_POINTS);
    return modes;
}

struct mesh_geometry mesh_geometry_cubic(double spacing, double cutoff)
{
    return (struct mesh_geometry){{.edge = {{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}}, cutoff, true};
}

struct mesh_geometry mesh_geometry_of(const struct cell *cell, const int size[3], double cutoff)
{
    struct mesh_geometry geometry = {.cutoff = cutoff};
    for (int axis = 0; axis < 3; axis++)
        geometry.voxel.edge[axis] = dvec3_scale(cell->edge[axis], 1.0 / size[axis]);
    return geometry;
}

double mesh_widest_spacing(const struct mesh_geometry *geometry)
{
    const struct dvec3 *edge = geometry->voxel.edge;
    return fmax(dvec3_length(edge[0]), fmax(dvec3_length(edge[1]), dvec3_length(edge[2])));
}

/* One wave vector of the zone and its nearest aliases. */
struct zone_point {
    double k[ALIASES], share[ALIASES]; /* The second is of U^2 summed over all aliases. */
    double mean_square;                /* Of k over all aliases, weighted by U^2. */
};

static int index_along(int sample, int axis)
{
    return sample / (axis == 0 ? 1 : axis == 1 ? ZONE_POINTS : ZONE_POINTS * ZONE_POINTS) % ZONE_POINTS;
}

/* How many samples this one stands for. */
static int multiplicity(const struct mesh_geometry *geometry, int sample)
{
    if (!geometry->cubic)
        return 1;
    int x = index_along(sample, 0), y = index_along(sample, 1), z = index_along(sample, 2);
    return sample >= OCTANT || y > x || z > y ? 0 : 4 * (x == z ? 1 : x == y || y == z ? 3 : 6);
}

static struct zone_point zone_point_at(const struct zone_modes *modes, const struct cell *voxel, int sample)
{
    const int index[3] = {index_along(sample, 0), index_along(sample, 1), index_along(sample, 2)};
    const double volume = cell_volume(voxel);
    struct dvec3 basis[3]; /* The wave vectors of one radian per grid point, mirrored into the sample's octant. */
    for (int axis = 0; axis < 3; axis++)
        basis[axis] = dvec3_scale(dvec3_cross(voxel->edge[(axis + 1) % 3], voxel->edge[(axis + 2) % 3]),
                                  (sample / OCTANT >> axis & 1 ? -1 : 1) / volume);
    struct zone_point point = {0};
    struct dvec3 mean = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        const double *sum = modes->at[index[axis]].sum;
        mean = dvec3_add_scaled(mean, sum[1] / sum[0], basis[axis]);
        point.mean_square += (sum[2] - sum[1] * sum[1] / sum[0]) / sum[0] * dvec3_dot(basis[axis], basis[axis]);
    }
    point.mean_square += dvec3_dot(mean, mean);
    for (int alias = 0; alias < ALIASES; alias++) {
        struct dvec3 k = {0, 0, 0};
        point.share[alias] = 1;
        for (int axis = 0; axis < 3; axis++) {
            const struct window_mode *mode = &modes->at[index[axis]];
            k = dvec3_add_scaled(k, mode->theta[alias >> axis & 1], basis[axis]);
            point.share[alias] *= mode->squared[alias >> axis & 1] / mode->sum[0];
        }
        point.k[alias] = dvec3_length(k);
    }
    return point;
}

/* A split at one zone point, with each alias weighted by how strongly the charges excite it. */
struct response {
    double value[ALIASES];
    double influence, excited_overlap;
};

static struct response response_at(const struct zone_point *point, const double structure[ALIASES],
                                   const struct split_transform *split, double cutoff)
{
    struct response response = {0};
    for (int alias = 0; alias < ALIASES; alias++) {
        response.value[alias] = split_transform_at(split, point->k[alias] * cutoff);
        double overlap = point->share[alias] * response.value[alias];
        response.excited_overlap += structure[alias] * overlap;
        /* As in influence_at, only aliases along one axis count. */
        response.influence += alias & (alias - 1) ? 0 : overlap;
    }
    response.influence /= point->mean_square;
    return response;
}

/* The power of the spread charges, relative to that of random ones. */
static double excitation(const struct zone_point *point, const double structure[ALIASES])
{
    double excited = 1;
    for (int alias = 0; alias < ALIASES; alias++)
        excited += (structure[alias] - 1) * point->share[alias];
    return excited;
}

/* The squared force error is a quadratic form in the weights of the parts; this is its lower triangle. */
struct error_form {
    double at[SPLIT_LONG][SPLIT_LONG];
};

/* Hockney and Eastwood's error, for differentiated windows. */
static void add_zone_point(struct error_form *form, const struct charge_model *charges, const struct mesh_trial *trial,
                           const struct zone_point *point, double measure)
{
    double structure[ALIASES], exact[ALIASES];
    for (int alias = 0; alias < ALIASES; alias++) {
        structure[alias] = structure_at(&charges->structure, point->k[alias]);
        exact[alias] = structure[alias] / (point->k[alias] * point->k[alias]);
    }
    double gathered = excitation(point, structure) * point->mean_square;
    struct response responses[SPLIT_LONG];
    for (int i = 0; i < trial->count; i++) {
        responses[i] = response_at(point, structure, &trial->parts[i], trial->geometry->cutoff);
        for (int j = 0; j <= i; j++) {
            const struct response *a = &responses[i], *b = &responses[j];
            double sum =
                a->influence * (b->influence * gathered - b->excited_overlap) - b->influence * a->excited_overlap;
            for (int alias = 0; alias < ALIASES; alias++)
                sum += exact[alias] * a->value[alias] * b->value[alias];
            form->at[i][j] += measure * sum;
        }
    }
}

/* What lies beyond the nearest aliases is simply missing. The last quarter of the table also stands for all that lies
   beyond it, where the squared transform falls as the fourth power. */
static void add_tail(struct error_form *form, const struct charge_model *charges, const struct mesh_trial *trial)
{
    const int stride = 8, last_quarter = 3 * WAVE_INTERVALS / 4;
    const double cutoff = trial->geometry->cutoff, beyond_table = 0.73;
    const int first = (int)(2.4 * PI * cutoff / mesh_widest_spacing(trial->geometry) / WAVE_STEP);
    for (int row = int_min(first, last_quarter); row < WAVE_INTERVALS; row += stride) {
        double weight = (row >= first ? structure_at(&charges->structure, row * WAVE_STEP / cutoff) : 0) +
                        (row >= last_quarter ? beyond_table : 0);
        double measure = weight * 8 * stride * WAVE_STEP / cutoff;
        for (int i = 0; i < trial->count; i++)
            for (int j = 0; j <= i; j++)
                form->at[i][j] += measure * trial->parts[i].value[row] * trial->parts[j].value[row];
    }
}

/* Eliminates the weights from the last to the second, which leaves the least value in the corner. */
static double minimise(struct error_form *form, int count, double *weights)
{
    for (int last = count - 1; last > 0; last--)
        for (int i = 0; i < last; i++)
            for (int j = 0; j <= i; j++)
                form->at[i][j] -= form->at[last][i] * form->at[last][j] / form->at[last][last];
    for (int i = 0; i < count; i++) {
        weights[i] = i == 0;
        for (int j = 0; j < i; j++)
            weights[i] -= form->at[i][j] * weights[j] / form->at[i][i];
    }
    return fmax(form->at[0][0], 0);
}

double mesh_force_error(const struct charge_model *charges, const struct mesh_trial *trial, double weights[SPLIT_LONG])
{
    const struct mesh_geometry *geometry = trial->geometry;
    const double measure = 16 * PI * PI / (ZONE_SAMPLES * cell_volume(&geometry->voxel));
    struct error_form form = {0};
    for (int sample = 0; sample < ZONE_SAMPLES; sample++)
        if (multiplicity(geometry, sample) > 0) {
            struct zone_point point = zone_point_at(trial->modes, &geometry->voxel, sample);
            add_zone_point(&form, charges, trial, &point, multiplicity(geometry, sample) * measure);
        }
    add_tail(&form, charges, trial);
    return charges->strength * sqrt(minimise(&form, trial->count, weights));
}
