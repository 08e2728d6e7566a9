/* Spreading and gathering on the CPU, through each thread's own copy of the planes that its atoms touch. A row of an
   atom's weights is one vector there, and always an aligned one: see struct sheet_layout. */
#include "ewald/spread.h"

#include "device/deal.h"
#include "ewald/ewald_plan.h"

typedef float row __attribute__((vector_size(4 * WINDOW_WIDTH), may_alias));
typedef float loose_row __attribute__((vector_size(4 * WINDOW_WIDTH), may_alias, aligned(4)));

#ifdef __FMA__
#define ROW_FMA(a, number, c) (row) _mm256_fmadd_ps(a, _mm256_set1_ps(number), c)
#else
#define ROW_FMA(a, number, c) ((a) * (number) + (c))
#endif

struct sheets {
    const struct mesh_grid *grid;
    struct sheet_layout layout;
    float *flat; /* One plane with margins, on its way into or out of a sheet. */
    row *unused;
    row *of_plane[MOST_GRID_SIZE + WINDOW_WIDTH]; /* NULL until needed; the first planes come again after the last. */
    bool open_from[MOST_GRID_SIZE];               /* An atom that starts at this plane has all its sheets. */
    row window[WINDOW_WIDTH / 2][WINDOW_WIDTH];   /* The window's coefficients, moved along by each offset in a row. */
};

static void sheets_start(struct sheets *sheets, const struct mesh_grid *grid)
{
    sheets->grid = grid;
    sheets->layout = sheet_layout_of(grid);
    sheets->flat = grid->padded + thread_copy() * padded_points(grid);
    sheets->unused = (row *)(sheets->flat + sheets->layout.flat_points);
    memset(sheets->of_plane, 0, (grid->size[0] + WINDOW_WIDTH) * sizeof *sheets->of_plane);
    memset(sheets->open_from, 0, grid->size[0] * sizeof *sheets->open_from);
    memset(sheets->window, 0, sizeof sheets->window);
    for (int offset = 0; offset < sheets->layout.step; offset++)
        for (int m = 0; m < grid->order; m++)
            for (int k = 0; k < grid->order; k++)
                sheets->window[offset][m][offset + k] = grid->window[m][k];
}

static void fill_sheet(const struct sheets *sheets, const float *plane, row *sheet)
{
    const struct sheet_layout layout = sheets->layout;
    const int *size = sheets->grid->size;
    for (int at = 0; at < size[1] * size[2]; at += 64 / sizeof *plane)
        __builtin_prefetch(plane + at);
    for (int y = 0; y < size[1]; y++) {
        const float *from = plane + (size_t)y * size[2];
        float *to = sheets->flat + (size_t)y * layout.flat_stride;
        for (int z = 0; z < size[2]; z += WINDOW_WIDTH) {
            const int at = int_min(z, size[2] - WINDOW_WIDTH);
            *(loose_row *)(to + at) = *(const loose_row *)(from + at);
        }
        *(loose_row *)(to + size[2]) = *(const loose_row *)from;
    }
    for (int strip = 0; strip < layout.strips; strip++, sheet += layout.rows) {
        for (int y = 0; y < size[1]; y++)
            sheet[y] = *(const loose_row *)(sheets->flat + (size_t)y * layout.flat_stride + strip * layout.step);
        for (int y = size[1]; y < layout.rows; y++)
            sheet[y] = sheet[y - size[1]];
    }
}

/* Gives each plane of an atom a sheet: of the potential, or of zeros if that is NULL. */
static void open_sheets(struct sheets *sheets, int first, const float *potential)
{
    const int *size = sheets->grid->size, rows = sheets->layout.strips * sheets->layout.rows;
    sheets->open_from[first] = true;
    for (int k = 0; k < sheets->grid->order; k++) {
        const int x = (first + k) % size[0];
        if (sheets->of_plane[x])
            continue;
        row *sheet = sheets->of_plane[x] = sheets->unused;
        sheets->unused += rows;
        if (x < WINDOW_WIDTH)
            sheets->of_plane[size[0] + x] = sheet;
        if (potential)
            fill_sheet(sheets, potential + (size_t)x * size[1] * size[2], sheet);
        else
            memset(sheet, 0, rows * sizeof *sheet);
    }
}

/* LANES atoms. Weights along the first two edges are by point, then by atom. */
struct batch {
    lane charge, value[2][WINDOW_WIDTH], slope[2][WINDOW_WIDTH], s;
    row value_z[LANES], slope_z[LANES];
    ilane plane, first_row;
    unsigned charged; /* A bit an atom. */
};

TS_INLINE void weigh_across(const struct mesh_grid *grid, int order, lane s, lane *values, lane *slopes)
{
    TS_UNROLL
    for (int k = 0; k < order; k++) {
        lane slope = lane_set(grid->window[order - 1][k]),
             value = lane_fma(slope, s, lane_set(grid->window[order - 2][k]));
        TS_UNROLL
        for (int m = order - 3; m >= 0; m--) {
            slope = lane_fma(slope, s, value);
            value = lane_fma(value, s, lane_set(grid->window[m][k]));
        }
        values[k] = value;
        if (slopes)
            slopes[k] = slope;
    }
}

TS_INLINE void weigh_along(const row *window, int order, float s, row *values, row *slopes)
{
    row slope = window[order - 1], value = ROW_FMA(slope, s, window[order - 2]);
    TS_UNROLL
    for (int m = order - 3; m >= 0; m--) {
        slope = ROW_FMA(slope, s, value);
        value = ROW_FMA(value, s, window[m]);
    }
    *values = value;
    if (slopes)
        *slopes = slope;
}

/* `positions` is readable for a whole batch, as the atoms' capacity is a multiple of 32. */
TS_INLINE void weigh(const struct sheets *sheets, int order, const struct point *positions, int live, bool slopes,
                     struct batch *batch)
{
    const int step = sheet_step(order);
    ilane field[4], point[3];
    lane s[3];
    int32_t offset[LANES];
    lane_load_run(positions, field);
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const ulane coordinate = (ulane)field[axis];
        const uint32_t size = sheets->grid->size[axis];
        point[axis] = (ilane)ulane_mul_high(coordinate, size);
        s[axis] = window_argument((ilane)(coordinate * size));
        if (axis < 2)
            weigh_across(sheets->grid, order, s[axis], batch->value[axis], slopes ? batch->slope[axis] : NULL);
    }
    const ilane strip = (ilane)((ulane)point[2] / (uint32_t)step);
    ilane_spill(point[2] - strip * step, offset);
    batch->s = s[2];
    batch->charge = lane_from_bits(field[3]);
    batch->charged = lane_bits(batch->charge != 0.f) & ((1U << live) - 1);
    batch->plane = point[0];
    batch->first_row = strip * sheets->layout.rows + point[1];
    __asm__("" : "+m"(*batch));
    for (int l = 0; l < LANES; l++)
        weigh_along(sheets->window[offset[l]], order, batch->s[l], &batch->value_z[l],
                    slopes ? &batch->slope_z[l] : NULL);
}

TS_INLINE row **planes_of(struct sheets *sheets, int first, const float *potential)
{
    if (__builtin_expect(!sheets->open_from[first], 0))
        open_sheets(sheets, first, potential);
    return sheets->of_plane + first;
}

TS_INLINE void spread_batch(struct sheets *sheets, int order, const struct point *positions, int live)
{
    struct batch batch;
    weigh(sheets, order, positions, live, false, &batch);
    for (unsigned left = batch.charged; left; left &= left - 1) {
        const int l = __builtin_ctz(left), first_row = batch.first_row[l];
        row **planes = planes_of(sheets, batch.plane[l], NULL);
        row along_z = batch.value_z[l] * batch.charge[l], rows[WINDOW_WIDTH];
        TS_UNROLL
        for (int j = 0; j < order; j++)
            rows[j] = along_z * batch.value[1][j][l];
        TS_UNROLL
        for (int i = 0; i < order; i++) {
            row *sum = planes[i] + first_row;
            const float weight = batch.value[0][i][l];
            TS_UNROLL
            for (int j = 0; j < order; j++)
                sum[j] = ROW_FMA(rows[j], weight, sum[j]);
        }
    }
}

/* Leaves the plane in sheets->flat. */
static void flatten_sheet(const struct sheets *sheets, row *sheet)
{
    const struct sheet_layout layout = sheets->layout;
    const int *size = sheets->grid->size;
    memset(sheets->flat, 0, layout.flat_points * sizeof *sheets->flat);
    for (int strip = 0; strip < layout.strips; strip++, sheet += layout.rows) {
        for (int y = size[1]; y < layout.rows; y++)
            sheet[y - size[1]] += sheet[y];
        for (int y = 0; y < size[1]; y++)
            *(loose_row *)(sheets->flat + (size_t)y * layout.flat_stride + strip * layout.step) += sheet[y];
    }
    for (int y = 0; y < size[1]; y++) {
        float *line = sheets->flat + (size_t)y * layout.flat_stride;
        *(loose_row *)line += *(const loose_row *)(line + size[2]);
    }
    for (int y = 0; y < size[1]; y++)
        memset(sheets->flat + (size_t)y * layout.flat_stride + size[2], 0, sizeof(lane));
}

/* The last vector of a line adds zeros to the next, but must stay out of the next plane, which has another lock. */
static void add_plane(const struct sheets *sheets, int32_t *charges)
{
    const int *size = sheets->grid->size, points = size[1] * size[2];
    for (int z = 0; z < size[2]; z += LANES)
        for (int y = 0; y < size[1]; y++) {
            const int at = y * size[2] + z;
            lane value;
            memcpy(&value, sheets->flat + (size_t)y * sheets->layout.flat_stride + z, sizeof value);
            ilane units = lane_round(value * CHARGE_UNITS);
            if (at + LANES <= points) {
                units = ilane_wrapping_add(units, ilane_load(charges + at));
                memcpy(charges + at, &units, sizeof units);
            } else {
                for (int l = 0; at + l < points; l++)
                    shared_add_int32(charges + at + l, units[l]);
            }
        }
}

#define WITH_CONSTANT_ORDER(order, function, a, ...) \
    ((order) == 5   ? function(a, 5, __VA_ARGS__) \
     : (order) == 6 ? function(a, 6, __VA_ARGS__) \
     : (order) == 7 ? function(a, 7, __VA_ARGS__) \
                    : function(a, 8, __VA_ARGS__))

/* A thread's atoms are fixed, as it sums them in floats. The threads' planes meet as integers, in any order. */
static void spread_share(const void *context, struct crew_member worker)
{
    const struct launch *launch = context;
    int32_t *locks = launch->shared; /* One for each plane. */
    const struct spread_charges_args a = *(const struct spread_charges_args *)launch->args;
    const int *size = a.grid.size, points = size[1] * size[2], count = launch->count;
    const struct stretch batches = worker_share(worker, divide_up(count, LANES));
    struct sheets sheets;
    sheets_start(&sheets, &a.grid);
    for (int first = batches.first * LANES; first < batches.end * LANES; first += LANES)
        WITH_CONSTANT_ORDER(a.grid.order, spread_batch, &sheets, a.positions + first, int_min(count - first, LANES));
    for (int x = 0; x < size[0]; x++) {
        if (!sheets.of_plane[x])
            continue;
        int32_t *charges = a.charges + (size_t)x * points;
        flatten_sheet(&sheets, sheets.of_plane[x]);
        crew_lock(worker, &locks[x]);
        for (int at = 0; at < points; at += 64 / sizeof *charges)
            __builtin_prefetch(charges + at, 1);
        add_plane(&sheets, charges);
        crew_unlock(&locks[x]);
    }
}

void TS_SIMD_NAME(spread_charges_cpu)(struct device *device, int count, const struct spread_charges_args *args)
{
    int32_t locks[args->grid.size[0]];
    memset(locks, 0, sizeof locks);
    launch_job(device->crew, spread_share, (struct launch){args, count, locks}, sizeof *args, sizeof locks);
}

TS_SIMD_DISPATCH(spread_charges)

/* Leaves four partial sums of each component of the gradient. */
TS_INLINE void gather_atom(row *const *planes, int order, const struct batch *batch, int l, float_quad parts[3][LANES])
{
    row value[WINDOW_WIDTH], slope[WINDOW_WIDTH];
    TS_UNROLL
    for (int i = 0; i < order; i++) {
        const row *potential = planes[i] + batch->first_row[l];
        const float weight = batch->value[0][i][l], change = batch->slope[0][i][l];
        TS_UNROLL
        for (int j = 0; j < order; j++) {
            if (i == 0) {
                value[j] = potential[j] * weight;
                slope[j] = potential[j] * change;
            } else {
                value[j] = ROW_FMA(potential[j], weight, value[j]);
                slope[j] = ROW_FMA(potential[j], change, slope[j]);
            }
        }
    }
    row by[3] = {slope[0] * batch->value[1][0][l], value[0] * batch->slope[1][0][l], value[0] * batch->value[1][0][l]};
    TS_UNROLL
    for (int j = 1; j < order; j++) {
        by[0] = ROW_FMA(slope[j], batch->value[1][j][l], by[0]);
        by[1] = ROW_FMA(value[j], batch->slope[1][j][l], by[1]);
        by[2] = ROW_FMA(value[j], batch->value[1][j][l], by[2]);
    }
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const row v = by[axis] * (axis < 2 ? batch->value_z[l] : batch->slope_z[l]);
        parts[axis][l] = (float_quad){v[0], v[1], v[2], v[3]} + (float_quad){v[4], v[5], v[6], v[7]};
    }
}

/* No other thread has these atoms, so their forces go straight to the first copy of the sums. */
TS_INLINE void gather_batch(struct sheets *sheets, int order, const struct gather_forces_args *a, int first, int live)
{
    struct batch batch;
    float_quad parts[3][LANES];
    lane gradient[3];
    weigh(sheets, order, a->positions + first, live, true, &batch);
    if (batch.charged != (1U << LANES) - 1)
        memset(parts, 0, sizeof parts);
    for (unsigned left = batch.charged; left; left &= left - 1) {
        const int l = __builtin_ctz(left);
        gather_atom(planes_of(sheets, batch.plane[l], a->potential), order, &batch, l, parts);
    }
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        ilane v[4];
        lane_load_run(parts[axis], v);
        gradient[axis] = ((lane)v[0] + (lane)v[1]) + ((lane)v[2] + (lane)v[3]);
    }
    struct lane3 force = mesh_force(a, batch.charge * FORCE_UNITS, lane3_make(gradient[0], gradient[1], gradient[2]));
    force_add_units(&a->forces, 0, ilane_count_from(first, live), live, force, ENERGY_COULOMB);
}

TS_CPU_JOB(TS_SIMD_NAME(gather_forces_cpu), gather_forces)
{
    const struct stretch batches = worker_share(worker, divide_up(count, LANES));
    struct sheets sheets;
    sheets_start(&sheets, &args.grid);
    for (int first = batches.first * LANES; first < batches.end * LANES; first += LANES)
        WITH_CONSTANT_ORDER(args.grid.order, gather_batch, &sheets, &args, first, int_min(count - first, LANES));
}

TS_SIMD_DISPATCH(gather_forces)
