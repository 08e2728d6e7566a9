/* Newton's iteration for many pairs in step, in loops that the compiler vectorises. */
#include "analysis/rmsd/pairs.h"

enum { BATCH = 64 };

struct batch {
    double c2[BATCH], c1[BATCH], c0[BATCH], squares[BATCH], root[BATCH];
};

TS_INLINE struct qcp_polynomial polynomial_at(const struct batch *batch, int i)
{
    return (struct qcp_polynomial){batch->c2[i], batch->c1[i], batch->c0[i]};
}

static bool iterate(struct batch *batch, int count)
{
    for (int round = 0; round < QCP_NEWTON_STEPS; round++) {
        int64_t moving = 0;
        for (int i = 0; i < count; i++) {
            double step = qcp_newton_step(polynomial_at(batch, i), batch->root[i]);
            batch->root[i] -= step;
            moving += qcp_is_last_step(step, batch->root[i]) ? 0 : 1;
        }
        if (moving == 0)
            return true;
    }
    return false;
}

static void solve_batch(const struct pairs_solve_args *a, int row, int first, int count)
{
    struct batch batch;
    for (int i = 0; i < count; i++) {
        struct qcp_matrix products = pair_products(a, row, first + i);
        struct qcp_polynomial p = qcp_characteristic(&products);
        batch.c2[i] = p.c2, batch.c1[i] = p.c1, batch.c0[i] = p.c0;
        batch.squares[i] = pair_squares(a, row, first + i);
        batch.root[i] = qcp_first_guess(p, batch.squares[i]);
    }
    bool converged = iterate(&batch, count);
    for (int i = 0; i < count; i++) {
        if (!converged || !qcp_is_simple_root(polynomial_at(&batch, i), batch.root[i])) {
            struct qcp_matrix products = pair_products(a, row, first + i);
            batch.root[i] = qcp_overlap(&products, batch.squares[i]);
        }
        pair_store(a, row, first + i, (float)qcp_rmsd(batch.root[i], batch.squares[i], 1));
    }
}

void TS_SIMD_NAME(pairs_solve_rows)(const struct pairs_solve_args *args)
{
    for (int row = 0; row < args->rows.count; row++) {
        int end = args->diagonal ? row : args->columns.count;
        for (int first = 0; first < end; first += BATCH)
            solve_batch(args, row, first, int_min(BATCH, end - first));
        if (args->diagonal)
            pair_store(args, row, row, 0);
    }
}
