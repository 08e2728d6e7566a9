#include "analysis/orbital/field_kernels.h"

/* Orbitals that share one pass over the exponentials. */
enum { BATCH = 8 };

/* Beyond this u^2, no term counts in double precision. */
#define FARTHEST_SQUARE 100.0

/* Smaller factors are left 0, so that no product of three is a slow subnormal number. */
#define SMALLEST_FACTOR 1e-12

TS_INLINE void add_at_point(const struct field *field, const struct gaussian *gaussian, struct dvec3 point,
                            int first_orbital, int count, double *amplitudes)
{
    struct dvec3 offset = dvec3_sub(point, gaussian->centre);
    double square = gaussian->exponent * dvec3_dot(offset, offset);
    if (square > FARTHEST_SQUARE)
        return;
    struct dvec3 u = dvec3_scale(offset, sqrt(gaussian->exponent));
    size_t terms = field->gaussians.term_count;
    const double *weight = field->weights + first_orbital * terms + gaussian->first_term;
    double x = exp(-square);
    for (int i = 0; i <= gaussian->degree; i++) {
        double xy = x;
        for (int j = 0; i + j <= gaussian->degree; j++) {
            double xyz = xy;
            for (int k = 0; i + j + k <= gaussian->degree; k++, weight++) {
                for (int orbital = 0; orbital < count; orbital++)
                    amplitudes[orbital] += weight[orbital * terms] * xyz;
                xyz *= u.z;
            }
            xy *= u.y;
        }
        x *= u.x;
    }
}

TS_INLINE void field_points_item(const struct field_points_args *a, int item)
{
    const struct field *field = &a->field;
    double sum = 0;
    for (int first = 0; first < field->orbital_count; first += BATCH) {
        double amplitudes[BATCH] = {0};
        int count = int_min(BATCH, field->orbital_count - first);
        for (int g = 0; g < field->gaussians.count; g++)
            add_at_point(field, &field->gaussians.items[g], a->points[item], first, count, amplitudes);
        for (int i = 0; i < count; i++)
            sum += FIELD_TERM(field->kind, field->occupations[first + i], amplitudes[i], fabs(amplitudes[i]));
    }
    a->values[item] = sum;
}
TS_KERNEL(field_points)

TS_INLINE double coordinate(const struct field_grid *grid, int axis, int index)
{
    return grid->origin[axis] + grid->step[axis] * (index + (axis == 0 ? grid->first_plane : 0));
}

TS_INLINE void field_tables_item(const struct field_tables_args *a, int item)
{
    const struct field_grid *grid = &a->grid;
    int g = item / 3, axis = item % 3, width = tile_width(axis);
    struct gaussian gaussian = grid->gaussians[g];
    double root = sqrt(gaussian.exponent), centre = dvec3_at(gaussian.centre, axis);
    for (int index = 0; index < grid->size[axis]; index++) {
        double u = root * (coordinate(grid, axis, index) - centre);
        if (u * u > FARTHEST_SQUARE)
            continue;
        size_t row = (size_t)(index / width) * grid->row_count + grid->tabled[g].first_row;
        double factor = exp(-u * u);
        for (int power = 0; power <= gaussian.degree; power++) {
            grid->tables[axis][(row + power) * width + index % width] =
                fabs(factor) < SMALLEST_FACTOR ? 0.0f : (float)factor;
            factor *= u;
        }
    }
}
TS_KERNEL(field_tables)

TS_INLINE void field_masks_item(const struct field_masks_args *a, int tile)
{
    const struct field_grid *grid = &a->grid;
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        int first = tile_along(grid, tile, axis) * tile_width(axis);
        low[axis] = coordinate(grid, axis, first);
        high[axis] = coordinate(grid, axis, int_min(first + tile_width(axis), grid->size[axis]) - 1);
    }
    for (int word = 0; word < grid->mask_words; word++) {
        uint32_t mask = 0;
        for (int g = word * MASK_BITS; g < int_min((word + 1) * MASK_BITS, grid->gaussian_count); g++) {
            double square = 0;
            TS_UNROLL
            for (int axis = 0; axis < 3; axis++) {
                double centre = dvec3_at(grid->gaussians[g].centre, axis);
                double above = centre > low[axis] ? centre : low[axis];
                double gap = centre - (above < high[axis] ? above : high[axis]);
                square += gap * gap;
            }
            mask |= (uint32_t)(square < grid->tabled[g].reach_squared) << g % MASK_BITS;
        }
        grid->masks[(size_t)tile * grid->mask_words + word] = mask;
    }
}
TS_KERNEL(field_masks)
