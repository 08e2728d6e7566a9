/* The best proper rotation of one centred structure x onto another, y, from their nine inner products.

   The largest eigenvalue of Horn's 4 x 4 key matrix is the largest value of sum w y . R x, and its eigenvector is the
   quaternion of R. Newton's iteration finds it on the characteristic polynomial (Theobald 2005; Liu, Agrafiotis and
   Theobald 2010). Where that root is nearly double, as for collinear atoms, the polynomial has lost half its digits,
   and Jacobi's method takes over. */
#pragma once

#include "base/vector.h"

/* Inner products: row[a] is sum w x_a y. Rotations: R v has the components row[a] . v. */
struct qcp_matrix {
    struct dvec3 row[3];
};

/* t^4 + c2 t^2 + c1 t + c0 */
struct qcp_polynomial {
    double c2, c1, c0;
};

struct qcp_fit {
    double overlap; /* sum w y . R x */
    struct qcp_matrix rotation;
};

enum { QCP_NEWTON_STEPS = 24, QCP_JACOBI_SWEEPS = 12 };

TS_INLINE struct dvec3 qcp_rotate(const struct qcp_matrix *rotation, struct dvec3 v)
{
    return dvec3_make(dvec3_dot(rotation->row[0], v), dvec3_dot(rotation->row[1], v), dvec3_dot(rotation->row[2], v));
}

TS_INLINE struct dvec3 qcp_rotate_back(const struct qcp_matrix *rotation, struct dvec3 v)
{
    struct dvec3 sum = dvec3_add_scaled(dvec3_scale(rotation->row[0], v.x), v.y, rotation->row[1]);
    return dvec3_add_scaled(sum, v.z, rotation->row[2]);
}

TS_INLINE struct qcp_polynomial qcp_characteristic(const struct qcp_matrix *products)
{
    struct dvec3 x = products->row[0], y = products->row[1], z = products->row[2];
    double xx = dvec3_dot(x, x), yy = dvec3_dot(y, y), zz = dvec3_dot(z, z);
    double xy = dvec3_dot(x, y), xz = dvec3_dot(x, z), yz = dvec3_dot(y, z);
    double squares = xx + yy + zz, fourths = xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz);
    struct qcp_polynomial p = {-2 * squares, -8 * dvec3_dot(x, dvec3_cross(y, z)), 2 * fourths - squares * squares};
    return p;
}

/* An upper bound on the root, from which the iteration falls monotonically. `squares` is sum w (x^2 + y^2). */
TS_INLINE double qcp_first_guess(struct qcp_polynomial p, double squares)
{
    double by_products = sqrt(-1.5 * p.c2);
    return by_products < squares / 2 ? by_products : squares / 2;
}

TS_INLINE double qcp_slope(struct qcp_polynomial p, double t)
{
    return (4 * t * t + 2 * p.c2) * t + p.c1;
}

/* Rounding moves the root by about 1e-16 t^4 / slope, so this keeps 13 digits. */
TS_INLINE bool qcp_is_simple_root(struct qcp_polynomial p, double t)
{
    return qcp_slope(p, t) > 1e-3 * t * t * t;
}

/* What to subtract from t; zero once the root is known not to be simple. */
TS_INLINE double qcp_newton_step(struct qcp_polynomial p, double t)
{
    double step = (((t * t + p.c2) * t + p.c1) * t + p.c0) / qcp_slope(p, t);
    return qcp_is_simple_root(p, t) ? step : 0;
}

/* The error left after a step is its square over the gap to the next root. */
TS_INLINE bool qcp_is_last_step(double step, double t)
{
    return fabs(step) <= 1e-9 * t;
}

/* False if Jacobi's method is needed. */
TS_INLINE bool qcp_newton(struct qcp_polynomial p, double squares, double *root)
{
    *root = qcp_first_guess(p, squares);
    for (int i = 0; i < QCP_NEWTON_STEPS; i++) {
        double step = qcp_newton_step(p, *root);
        *root -= step;
        if (qcp_is_last_step(step, *root))
            return qcp_is_simple_root(p, *root);
    }
    return false;
}

TS_INLINE void qcp_key_matrix(const struct qcp_matrix *products, double key[4][4])
{
    struct dvec3 x = products->row[0], y = products->row[1], z = products->row[2];
    key[0][0] = x.x + y.y + z.z;
    key[1][1] = x.x - y.y - z.z;
    key[2][2] = y.y - x.x - z.z;
    key[3][3] = z.z - x.x - y.y;
    key[0][1] = key[1][0] = y.z - z.y;
    key[0][2] = key[2][0] = z.x - x.z;
    key[0][3] = key[3][0] = x.y - y.x;
    key[1][2] = key[2][1] = x.y + y.x;
    key[1][3] = key[3][1] = z.x + x.z;
    key[2][3] = key[3][2] = y.z + z.y;
}

TS_INLINE void qcp_turn_pair(double *first, double *second, double cosine, double sine)
{
    double old = *first;
    *first = cosine * old - sine * *second;
    *second = sine * old + cosine * *second;
}

/* Zeroes key[p][q] by a plane rotation, which also acts on the rows of `vectors`. False if it was negligible. */
TS_INLINE bool qcp_jacobi_turn(double key[4][4], double vectors[4][4], int p, int q)
{
    if (!(fabs(key[p][q]) > 1e-17 * (fabs(key[p][p]) + fabs(key[q][q]))))
        return false;
    double half = (key[q][q] - key[p][p]) / 2;
    double tangent = key[p][q] / (half + copysign(sqrt(half * half + key[p][q] * key[p][q]), half));
    double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
    for (int i = 0; i < 4; i++)
        qcp_turn_pair(&key[i][p], &key[i][q], cosine, sine);
    for (int i = 0; i < 4; i++) {
        qcp_turn_pair(&key[p][i], &key[q][i], cosine, sine);
        qcp_turn_pair(&vectors[p][i], &vectors[q][i], cosine, sine);
    }
    key[p][q] = key[q][p] = 0;
    return true;
}

/* Returns the largest eigenvalue. */
TS_INLINE double qcp_jacobi(const struct qcp_matrix *products, double quaternion[4])
{
    double key[4][4], vectors[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    qcp_key_matrix(products, key);
    bool turned = true;
    for (int sweep = 0; turned && sweep < QCP_JACOBI_SWEEPS; sweep++) {
        turned = false;
        for (int p = 0; p < 3; p++)
            for (int q = p + 1; q < 4; q++)
                turned = qcp_jacobi_turn(key, vectors, p, q) || turned;
    }
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = key[i][i] > key[best][best] ? i : best;
    for (int i = 0; i < 4; i++)
        quaternion[i] = vectors[best][i];
    return key[best][best];
}

TS_INLINE double qcp_cofactor(double matrix[4][4], int row, int column)
{
    struct dvec3 minor[3];
    TS_UNROLL
    for (int i = 0; i < 3; i++) {
        const double *line = matrix[i + (i >= row)];
        minor[i] = dvec3_make(line[column <= 0], line[1 + (column <= 1)], line[2 + (column <= 2)]);
    }
    return ((row + column) % 2 ? -1 : 1) * dvec3_dot(minor[0], dvec3_cross(minor[1], minor[2]));
}

/* Every row of the adjugate of (key - root) is a multiple of the eigenvector; this takes the largest. */
TS_INLINE void qcp_adjugate_row(const struct qcp_matrix *products, double root, double quaternion[4])
{
    double key[4][4], largest = 0;
    qcp_key_matrix(products, key);
    for (int i = 0; i < 4; i++)
        key[i][i] -= root;
    int best = 0;
    for (int i = 0; i < 4; i++) {
        double size = fabs(qcp_cofactor(key, i, i));
        best = size > largest ? i : best;
        largest = fmax(size, largest);
    }
    for (int i = 0; i < 4; i++)
        quaternion[i] = qcp_cofactor(key, best, i) / largest;
}

/* The quaternion may have any length but zero. */
TS_INLINE struct qcp_matrix qcp_rotation_of(const double quaternion[4])
{
    double w = quaternion[0], x = quaternion[1], y = quaternion[2], z = quaternion[3];
    double s = 2 / (w * w + x * x + y * y + z * z);
    struct qcp_matrix rotation = {{{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)},
                                   {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)},
                                   {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)}}};
    return rotation;
}

/* The largest sum w y . R x. `squares` is sum w (x^2 + y^2), or INFINITY if unknown, which costs a few steps. */
TS_INLINE double qcp_overlap(const struct qcp_matrix *products, double squares)
{
    double root = 0, quaternion[4];
    return qcp_newton(qcp_characteristic(products), squares, &root) ? root : qcp_jacobi(products, quaternion);
}

/* The same with the rotation. Where several are best, it is one of them. */
TS_INLINE struct qcp_fit qcp_superpose(const struct qcp_matrix *products, double squares)
{
    double root = 0, quaternion[4];
    if (qcp_newton(qcp_characteristic(products), squares, &root))
        qcp_adjugate_row(products, root, quaternion);
    else
        root = qcp_jacobi(products, quaternion);
    struct qcp_fit fit = {root, qcp_rotation_of(quaternion)};
    return fit;
}

/* Cancellation leaves an error of some 1e-8 radii near zero. For more digits, sum w (R x - y)^2 itself. */
TS_INLINE double qcp_rmsd(double overlap, double squares, double total_weight)
{
    double deviation = (squares - 2 * overlap) / total_weight;
    return sqrt(deviation > 0 ? deviation : 0);
}
