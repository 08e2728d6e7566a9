#include "analysis/rmsd/pairs.h"

#include "base/intrinsics.h"

TS_INLINE double raw_number_at(const char *bytes, enum raw_number number, int64_t index)
{
    if (number == RAW_DOUBLE)
        return ((const double *)bytes)[index];
    uint32_t word = ((const uint32_t *)bytes)[index];
    if (number == RAW_SWAPPED_FLOAT)
        word = word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
    return float_from_bits((int32_t)word);
}

/* An item is a stretch of one row. */
TS_INLINE void pairs_gather_item(const struct pairs_gather_args *a, int item)
{
    int stretches = divide_up(a->group.count, GATHER_STRETCH), row = item / stretches;
    int first = item % stretches * GATHER_STRETCH, end = int_min(first + GATHER_STRETCH, a->group.count);
    const char *bytes = a->bytes + a->staged[row / 3].start;
    struct raw_layout layout = a->staged[row / 3].layout;
    int64_t start = layout.first + row % 3 * layout.axis_step;
    double *values = a->rows + (size_t)row * a->row_length;
    for (int i = first; i < end; i++)
        values[i] = raw_number_at(bytes, layout.number, start + a->group.atoms[i] * layout.atom_step);
    if (first == 0 && layout.marker && ((const uint32_t *)bytes)[start - 1] != layout.marker)
        values[0] = NAN;
}

TS_KERNEL(pairs_gather)

TS_INLINE double sum_of_parts(const double parts[ROW_UNIT])
{
    double sum = 0;
    for (int k = 0; k < ROW_UNIT; k++)
        sum += parts[k];
    return sum;
}

/* An item is one row. It is summed in parts, whose additions need not wait for each other. */
TS_INLINE void pairs_centre_item(const struct pairs_centre_args *a, int item)
{
    double *__restrict__ row = a->frames.rows + (size_t)item * a->row_length;
    const double *__restrict__ weights = a->weights, *__restrict__ roots = a->roots;
    double moments[ROW_UNIT] = {0}, squares[ROW_UNIT] = {0};
    for (int i = 0; i < a->row_length; i += ROW_UNIT) {
        TS_UNROLL
        for (int k = 0; k < ROW_UNIT; k++)
            moments[k] += weights[i + k] * row[i + k];
    }
    double centre = sum_of_parts(moments);
    for (int i = 0; i < a->row_length; i += ROW_UNIT) {
        double values[ROW_UNIT];
        TS_UNROLL
        for (int k = 0; k < ROW_UNIT; k++)
            values[k] = roots[i + k] * (row[i + k] - centre);
        TS_UNROLL
        for (int k = 0; k < ROW_UNIT; k++) {
            row[i + k] = values[k];
            squares[k] += values[k] * values[k];
        }
    }
    a->frames.squares[item] = sum_of_parts(squares);
}

TS_KERNEL(pairs_centre)

TS_INLINE void pairs_solve_item(const struct pairs_solve_args *a, int item)
{
    int row = item / a->columns.count, column = item % a->columns.count;
    if (a->diagonal && column >= row) {
        if (column == row)
            pair_store(a, row, row, 0);
        return;
    }
    struct qcp_matrix products = pair_products(a, row, column);
    double squares = pair_squares(a, row, column);
    pair_store(a, row, column, (float)qcp_rmsd(qcp_overlap(&products, squares), squares, 1));
}

TS_KERNEL(pairs_solve)
