#include "ewald/prolate.h"

#include <complex.h>

enum { LEGENDRE_TERMS = 30 };

/* The first prolate function as a sum of coefficient[j] P_2j(x). */
struct prolate {
    double coefficient[LEGENDRE_TERMS];
};

/* Its coefficients are the lowest eigenvector of a tridiagonal matrix, found here by inverse iteration. */
static struct prolate prolate_make(double c)
{
    double diagonal[LEGENDRE_TERMS], beside[LEGENDRE_TERMS], v[LEGENDRE_TERMS] = {1};
    double below_lowest = fmax(c - 2, -1);
    for (int j = 0; j < LEGENDRE_TERMS; j++) {
        double k = 2 * j;
        diagonal[j] = k * (k + 1) + c * c * (2 * k * (k + 1) - 1) / ((2 * k + 3) * (2 * k - 1)) - below_lowest;
        beside[j] = c * c * (k + 1) * (k + 2) / ((2 * k + 3) * sqrt((2 * k + 1) * (2 * k + 5)));
        if (j > 0)
            diagonal[j] -= beside[j - 1] * beside[j - 1] / diagonal[j - 1];
    }
    for (int round = 0; round < 20; round++) {
        for (int j = 1; j < LEGENDRE_TERMS; j++)
            v[j] -= beside[j - 1] / diagonal[j - 1] * v[j - 1];
        for (int j = LEGENDRE_TERMS - 1; j >= 0; j--)
            v[j] = (v[j] - (j + 1 < LEGENDRE_TERMS ? beside[j] * v[j + 1] : 0)) / diagonal[j];
    }
    struct prolate prolate;
    for (int j = 0; j < LEGENDRE_TERMS; j++)
        prolate.coefficient[j] = v[j] / v[0] * sqrt(4 * j + 1);
    return prolate;
}

/* From P_k-1 and P_k to P_k and P_k+1. */
static void legendre_step(int k, double x, double *previous, double *current)
{
    double next = ((2 * k + 1) * x * *current - k * *previous) * (1.0 / (k + 1));
    *previous = *current;
    *current = next;
}

static double legendre(int degree, double x)
{
    double previous = 0, current = 1;
    for (int k = 0; k < degree; k++)
        legendre_step(k, x, &previous, &current);
    return current;
}

static double prolate_at(const void *function, double x)
{
    const struct prolate *prolate = function;
    double sum = 0, previous = 0, current = 1;
    for (int k = 0; k < 2 * LEGENDRE_TERMS; k++) {
        sum += k % 2 ? 0 : prolate->coefficient[k / 2] * current;
        legendre_step(k, x, &previous, &current);
    }
    return sum;
}

struct node {
    double x, weight;
};

/* Node `index` of the Gauss-Legendre rule on [0, 1]. */
static struct node gauss_node(int count, int index)
{
    double x = cos(PI * (index + 0.75) / (count + 0.5)), slope = 1;
    for (int round = 0; round < 4; round++) {
        slope = count * (x * legendre(count, x) - legendre(count - 1, x)) / (x * x - 1);
        x -= legendre(count, x) / slope;
    }
    return (struct node){(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)};
}

static double polynomial_at(const double *coefficient, int terms, double x)
{
    double sum = 0;
    for (int m = terms - 1; m >= 0; m--)
        sum = sum * x + coefficient[m];
    return sum;
}

static void round_about_centre(double *coefficient, int terms, double centre, float *rounded)
{
    for (int m = 0; m < terms; m++) {
        for (int higher = terms - 2; higher >= m; higher--)
            coefficient[higher] += centre * coefficient[higher + 1];
        rounded[m] = (float)coefficient[m];
    }
}

static void add_legendre(double *a, int j, double weight)
{
    double monomial = weight * legendre(2 * j, 0);
    for (int m = 0; m <= j; m++) {
        a[m] += monomial;
        monomial *= -(double)(2 * j - 2 * m) * (2 * j + 2 * m + 1) / ((2 * m + 1) * (2 * m + 2));
    }
}

/* The density is chi(x) = sum of a[m] x^2m. Its parts P_2j - P_2j+2 vanish at 1, and only the first has an integral. */
static void add_part(double *a, int part, double weight)
{
    add_legendre(a, part, weight);
    add_legendre(a, part + 1, -weight);
}

static void transform_density(struct split_transform *transform, const double *a, int terms)
{
    const int nodes = 40;
    *transform = (struct split_transform){0};
    for (int index = 0; index < nodes; index++) {
        struct node node = gauss_node(nodes, index);
        double complex term = node.weight * polynomial_at(a, terms + 1, node.x * node.x);
        double complex turn = cexp(I * node.x * WAVE_RANGE / WAVE_INTERVALS);
        for (int row = 0; row <= WAVE_INTERVALS; row++, term *= turn) {
            transform->value[row] += creal(term);
            transform->slope[row] -= node.x * cimag(term);
        }
    }
}

void split_transform_of_part(struct split_transform *transform, int part)
{
    double a[SPLIT_LONG + 1] = {0};
    add_part(a, part, 1);
    transform_density(transform, a, part + 1);
}

void split_make(struct split *split, const double *weights, int terms)
{
    double a[SPLIT_LONG + 1] = {0}, force[SPLIT_LONG] = {0}, energy[SPLIT_LONG + 1] = {0};
    for (int part = 0; part < terms; part++)
        add_part(a, part, weights[part]);
    *split = (struct split){.polynomial.terms = terms, .at_zero = a[0]};
    for (int m = 0; m <= terms; m++) {
        energy[m] = a[m] / (2 * m + 1);
        split->second_moment += a[m] / (2 * m + 3);
        if (m > 0)
            force[m - 1] = 2 * m * energy[m];
    }
    struct split_polynomial *polynomial = &split->polynomial;
    round_about_centre(force, terms, split_centre(terms), polynomial->force);
    round_about_centre(energy, terms + 1, split_centre(terms), polynomial->energy);
    /* Pairs beyond the cutoff are evaluated at it, so there the rounded sum too has to cancel 1 / r^3. */
    float x = 1 - split_centre(terms), rest = 0;
    for (int m = terms - 1; m > 0; m--)
        rest = fmaf(rest, x, polynomial->force[m]);
    polynomial->force[0] = -1 - rest * x;
    transform_density(&split->transform, a, terms);
}

void split_transform_gaussian(struct split_transform *transform, double sharpness)
{
    for (int row = 0; row <= WAVE_INTERVALS; row++) {
        double scaled = (double)row * WAVE_RANGE / WAVE_INTERVALS / (2 * sharpness);
        transform->value[row] = exp(-scaled * scaled);
        transform->slope[row] = -scaled / sharpness * transform->value[row];
    }
}

double split_transform_at(const struct split_transform *transform, double wave)
{
    double place = wave * WAVE_INTERVALS / WAVE_RANGE;
    int row = (int)place;
    return row >= WAVE_INTERVALS
               ? 0
               : transform->value[row] + (place - row) * (transform->value[row + 1] - transform->value[row]);
}

/* Interpolates values at the Chebyshev extrema. They include both ends, so the window stays continuous. */
static void fit_interval(struct window *window, int point, const double *s, double *values)
{
    int order = window->order;
    for (int level = 1; level < order; level++)
        for (int i = order - 1; i >= level; i--)
            values[i] = (values[i] - values[i - 1]) / (s[i] - s[i - level]);
    for (int level = order - 2; level >= 0; level--)
        for (int m = level; m < order - 1; m++)
            values[m] -= s[level] * values[m + 1];
    for (int m = 0; m < order; m++)
        window->coefficient[m][point] = values[m];
}

/* `shape` takes the distance from the atom in half widths of the window. */
static struct window window_fit(int order, double (*shape)(const void *context, double x), const void *context)
{
    struct window window = {.order = order};
    double edge = shape(context, 1), peak = shape(context, 0);
    for (int point = 0; point < order; point++) {
        double s[MOST_WINDOW_ORDER], values[MOST_WINDOW_ORDER];
        for (int i = 0; i < order; i++) {
            s[i] = cos(PI * i / (order - 1));
            values[i] = (shape(context, (2 * point + 1 - s[i]) / order - 1) - edge) / peak;
        }
        fit_interval(&window, point, s, values);
    }
    return window;
}

struct window window_prolate(int order, double bandwidth)
{
    struct prolate prolate = prolate_make(bandwidth);
    return window_fit(order, prolate_at, &prolate);
}

static double b_spline_shape(const void *context, double x)
{
    int order = *(const int *)context;
    double sum = 0, binomial = 1, from_end = (1 - fabs(x)) * order / 2;
    for (int k = 0; k < from_end; k++) {
        sum += binomial * pow(from_end - k, order - 1);
        binomial *= -(double)(order - k) / (k + 1);
    }
    return sum;
}

struct window window_b_spline(int order)
{
    return window_fit(order, b_spline_shape, &order);
}

/* The sums over aliases are integrals over the atom's place between two points (Poisson's formula), so none is cut. */
struct window_mode window_mode_at(const struct window *window, double theta)
{
    const int nodes = 14, order = window->order;
    double alias = theta - copysign(2 * PI, theta), transform[2] = {0, 0};
    struct window_mode mode = {.theta = {theta, alias}};
    double complex step = cexp(I * theta);
    for (int index = 0; index < nodes; index++) {
        struct node node = gauss_node(nodes, index);
        double s = 2 * node.x - 1, first = 1 - node.x - order / 2.0;
        double complex phase = cexp(I * theta * first), sum = 0, slope_sum = 0;
        for (int point = 0; point < order; point++, phase *= step) {
            double value = 0, slope = 0;
            for (int m = order - 1; m >= 0; m--) {
                slope = slope * s + value;
                value = value * s + window->coefficient[m][point];
            }
            sum += value * phase;
            slope_sum -= 2 * slope * phase;
        }
        transform[0] += node.weight * creal(sum);
        transform[1] += node.weight * creal(sum * cexp(I * (alias - theta) * first));
        mode.sum[0] += node.weight * creal(conj(sum) * sum);
        mode.sum[1] += node.weight * creal(conj(sum) * I * slope_sum);
        mode.sum[2] += node.weight * creal(conj(slope_sum) * slope_sum);
    }
    for (int m = 0; m < 2; m++)
        mode.squared[m] = transform[m] * transform[m];
    return mode;
}
