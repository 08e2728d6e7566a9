/* Harmonic biases on collective variables: SMD, TMD and the Colvars subset. Each rank sums over its home members, all
   ranks solve every bias from the totals, and each pushes its own members. */
#pragma once

#include "base/qcp.h"
#include "device/kernel.h"
#include "domdec/domain.h"
#include "model/system.h"

/* Weighted means over a bias's groups, as integers: the centre of each group, and for an RMSD, x . x and the nine
   products of x with the reference. Positions count from the cell's origin. */
enum { BIAS_CENTRES = 0, BIAS_SQUARES = 6, BIAS_PRODUCTS = 7, BIAS_SUMS = 16 };

/* A member of one bias. Biases on the same variable each have their own. */
struct biased_atom {
    int atom, bias, group;
    double weight;          /* Its share of the group's mass; for an RMSD, of its weights. */
    struct dvec3 reference; /* From the mean of the references. */
};

struct bias_solution {
    double value, centre, force; /* The force is -dE / dvalue. */
    struct dvec3 position;       /* Of the first group's centre. */
    struct dvec3 total_force;    /* On the first group; the second gets the opposite. */
    struct dvec3 pivot[2];       /* From where a group's arms in the virial count, relative to the cell's origin. */
    struct qcp_matrix rotation;  /* For an RMSD: the rotation of the atoms onto their references, */
    double stiffness;            /* and the force on an atom per unit of its weight and of its misfit. */
};

/* The three kernels take the same arguments. All pointers are to device memory. */
struct biases {
    struct atoms atoms;
    const struct bias *list;
    const struct biased_atom *members;
    const double *reference_squares; /* The mean for each bias. */
    int64_t *sums;                   /* BIAS_SUMS for each bias; zero between steps. */
    struct bias_solution *solutions;
    int count, member_count;
    bool periodic[3];
    bool counts_energy; /* On one rank only. */
    int step_parity;
    enum wanted wanted;
};

struct sum_biases_args {
    struct biases biases;
};
TS_DECLARE_KERNEL(sum_biases)

struct solve_biases_args {
    struct biases biases;
};
TS_DECLARE_KERNEL(solve_biases)

struct apply_biases_args {
    struct biases biases;
};
TS_DECLARE_KERNEL(apply_biases)

bool biases_accept(const struct system *system, struct error *error);
struct biases biases_create(struct domain *domain, const struct system *system);
void biases_destroy(struct domain *domain, struct biases *biases);

/* Collective. With one rank, nothing waits for the device. */
void biases_add_forces(struct domain *domain, const struct biases *biases, int step_parity, enum wanted wanted);

/* As of the last biases_add_forces. Waits for the current stream. */
struct bias_solution biases_solution(struct domain *domain, const struct biases *biases, int bias);
