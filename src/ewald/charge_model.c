#include "ewald/charge_model.h"

#include "base/memory.h"

#include <complex.h>
#include <stdlib.h>

#define STRUCTURE_STEP 0.1

/* Neighbours in liquid water screen long waves to about this share. A start that looks quieter, such as a lattice or a
   minimum, will not stay so. */
#define LEAST_UNSCREENED 0.2

static double sum_of_squares(const struct topology *topology)
{
    double squares = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        squares += topology->atoms[atom].charge * topology->atoms[atom].charge;
    return squares;
}

/* Debye's formula over the excluded pairs. */
static struct structure_factor structure_within_molecules(const struct charge_request *request, double squares)
{
    enum { BINS = 400 };
    const double bin_width = 0.02;
    const struct topology *topology = request->topology;
    double products[BINS] = {0};
    for (int i = 0; i < topology->exclusion_count; i++) {
        const int *pair = topology->exclusions[i].atoms;
        double bin = dvec3_length(dvec3_sub(request->positions[pair[0]], request->positions[pair[1]])) / bin_width;
        if (bin < BINS)
            products[(int)bin] += 2 * topology->atoms[pair[0]].charge * topology->atoms[pair[1]].charge;
    }
    struct structure_factor structure;
    for (int point = 0; point < STRUCTURE_POINTS; point++) {
        double sum = squares;
        for (int bin = 0; bin < BINS; bin++) {
            double phase = (point + 1e-6) * STRUCTURE_STEP * (bin + 0.5) * bin_width;
            sum += products[bin] * sin(phase) / phase;
        }
        structure.at[point] = squares > 0 ? sum / squares : 1;
    }
    return structure;
}

enum { PROFILE_BINS = 2048, LEAST_DIRECTIONS = 32, MOST_DIRECTIONS = 128 };

/* The charge along one direction, folded onto the longest wave. */
struct profile {
    struct dvec3 bins_per_turn; /* Of each edge of the cell. */
    float charge[PROFILE_BINS];
};

/* Directions on a Fibonacci spiral over half the sphere. */
static struct dvec3 bins_per_turn(const struct cell *cell, int index, int directions)
{
    double z = (index + 0.5) / directions, angle = index * PI * (3 - sqrt(5)), radius = sqrt(1 - z * z);
    struct dvec3 wave =
        dvec3_scale(dvec3_make(radius * cos(angle), radius * sin(angle), z), PROFILE_BINS * STRUCTURE_STEP / (2 * PI));
    return dvec3_make(dvec3_dot(wave, cell->edge[0]), dvec3_dot(wave, cell->edge[1]), dvec3_dot(wave, cell->edge[2]));
}

/* Charges fade towards the cell's faces, so that waves need not fit the cell. Returns the sum of their squares. */
static double fill_profiles(const struct charge_request *request, struct profile *profiles, int directions)
{
    const double positive = 1 << 30;
    double squares = 0;
    for (int atom = 0; atom < request->count; atom++) {
        const struct point *point = (const struct point *)((const char *)request->points + atom * request->stride);
        struct dvec3 turns = dvec3_make(point->x / TURN, point->y / TURN, point->z / TURN);
        double fade = (1 - 4 * turns.x * turns.x) * (1 - 4 * turns.y * turns.y) * (1 - 4 * turns.z * turns.z);
        float charge = (float)(point->charge * fade);
        squares += charge * charge;
        for (struct profile *profile = profiles; profile < profiles + directions; profile++)
            profile->charge[(int64_t)(dvec3_dot(profile->bins_per_turn, turns) + positive) & (PROFILE_BINS - 1)] +=
                charge;
    }
    return squares;
}

/* Evens out the sampling noise. */
static void smooth(struct structure_factor *structure)
{
    for (int round = 0; round < 2; round++) {
        struct structure_factor rough = *structure;
        for (int point = 1; point + 1 < STRUCTURE_POINTS; point++)
            structure->at[point] = (rough.at[point - 1] + 2 * rough.at[point] + rough.at[point + 1]) / 4;
    }
}

static struct structure_factor structure_sampled(const struct charge_request *request)
{
    const int affordable = 6000000,
              directions = int_clamp(affordable / request->count, LEAST_DIRECTIONS, MOST_DIRECTIONS);
    struct profile *profiles = TS_NEW(struct profile, directions);
    for (int index = 0; index < directions; index++)
        profiles[index].bins_per_turn = bins_per_turn(request->cell, index, directions);
    double squares = fmax(fill_profiles(request, profiles, directions), 1e-30);
    double complex phases[PROFILE_BINS];
    for (int bin = 0; bin < PROFILE_BINS; bin++)
        phases[bin] = cexp(2 * PI * I * bin / PROFILE_BINS);
    struct structure_factor structure = {{0}};
    for (int index = 0; index < directions; index++)
        for (int point = 1; point < STRUCTURE_POINTS; point++) {
            double complex sum = 0;
            for (int bin = 0; bin < PROFILE_BINS; bin++)
                sum += profiles[index].charge[bin] * phases[bin * point & (PROFILE_BINS - 1)];
            structure.at[point] += creal(sum * conj(sum)) / (squares * directions);
        }
    free(profiles);
    smooth(&structure);
    return structure;
}

struct charge_model charge_model_make(const struct charge_request *request)
{
    double squares = sum_of_squares(request->topology);
    struct charge_model model = {request->factor * squares / request->topology->atom_count * sqrt(request->density),
                                 structure_sampled(request)};
    struct structure_factor unscreened = structure_within_molecules(request, squares);
    for (int point = 0; point < STRUCTURE_POINTS; point++)
        model.structure.at[point] = fmax(model.structure.at[point], LEAST_UNSCREENED * unscreened.at[point]);
    return model;
}

double structure_at(const struct structure_factor *structure, double k)
{
    double place = k * (1 / STRUCTURE_STEP);
    if (place >= STRUCTURE_POINTS)
        return 1;
    int point = (int)place;
    double next = point + 1 < STRUCTURE_POINTS ? structure->at[point + 1] : 1;
    return structure->at[point] + (place - point) * (next - structure->at[point]);
}
