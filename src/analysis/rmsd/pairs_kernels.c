#include "analysis/rmsd/pairs.h"

/* An item is one axis of one frame. */
TS_INLINE void pairs_centre_item(const struct pairs_centre_args *a, int item)
{
    const double *__restrict__ along = (const double *)(a->positions + (size_t)(item / 3) * a->atom_count) + item % 3;
    double *__restrict__ row = a->frames.rows + (size_t)item * a->row_length;
    double centre = 0, squares = 0;
    for (int i = 0; i < a->atom_count; i++)
        centre += a->weights[i] * along[3 * (size_t)(a->atoms ? a->atoms[i] : i)];
    for (int i = 0; i < a->atom_count; i++) {
        double value = sqrt(a->weights[i]) * (along[3 * (size_t)(a->atoms ? a->atoms[i] : i)] - centre);
        row[i] = value;
        squares += value * value;
    }
    a->frames.squares[item] = squares;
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
