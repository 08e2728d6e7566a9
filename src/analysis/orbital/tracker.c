#include "analysis/orbital/tracker.h"

#include "analysis/selection.h"
#include "base/atomic_units.h"
#include "base/memory.h"
#include "base/qcp.h"
#include "io/wavefunction/read.h"
#include "model/elements.h"
#include "model/expansion.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The cost grows with the cube: 300 atoms take ten seconds. */
enum { MAX_REGION_ATOMS = 2000 };

static bool refuse_options(const struct options *options, const char *const *names, int count, const char *reason,
                           struct error *error)
{
    for (int i = 0; i < count; i++)
        if (option_text(options, names[i]))
            return error_set(error, "%s %s", names[i], reason);
    return true;
}

static bool read_settings(struct tracker *tracker, const struct options *options, struct gfn2_settings *settings,
                          struct error *error)
{
    *settings = (struct gfn2_settings){.charge = (int)lround(tracker->region.net_charge), .iterations = 250};
    tracker->cutoff = INFINITY;
    const char *follow = option_text_or(options, "-follow", "overlap");
    tracker->by_overlap = !strcasecmp(follow, "overlap");
    if (!tracker->by_overlap && strcasecmp(follow, "energy") != 0)
        return error_set(error, "-follow is \"%.60s\", but must be overlap or energy", follow);
    return refuse_options(options, (const char *[]){"-spin"}, 1,
                          "needs -wavefunction: in GFN2-xTB both spins have the same orbitals", error) &&
           option_integer(options, "-charge", -1000, 1000, &settings->charge, error) &&
           option_integer(options, "-unpaired", 0, 1000, &settings->unpaired, error) &&
           option_integer(options, "-iterations", 1, 10000, &settings->iterations, error) &&
           option_real(options, "-cutoff", 0, 1e6, &tracker->cutoff, error);
}

static bool create_computed(struct tracker *tracker, const struct analysis_setup *setup,
                            const struct selection *selection, struct error *error)
{
    struct region *region = &tracker->region;
    struct gfn2_settings settings;
    if (!setup->topology)
        return error_set(error, "computing orbitals needs a topology, for the elements, bonds and charges");
    if (selection->count > MAX_REGION_ATOMS)
        return error_set(error, "the selection has %d atoms, and orbitals are computed for at most %d; narrow -select",
                         selection->count, MAX_REGION_ATOMS);
    if (!region_create(region, setup->topology, selection->atoms, selection->count, error) ||
        !read_settings(tracker, &setup->options, &settings, error))
        return false;
    int count = region->atom_count + region->cap_count, charges = region->charge_count, index = 0;
    tracker->embedding = (struct embedding){TS_NEW(struct dvec3, count), TS_NEW(struct dvec3, charges),
                                            TS_NEW(double, charges), TS_NEW(int, charges), 0};
    tracker->gfn2 = gfn2_create(region->elements, count, settings, &tracker->wavefunction, error);
    if (!tracker->gfn2 || !wavefunction_find_orbital(&tracker->wavefunction, SPIN_ALPHA, tracker->name, &index, error))
        return false;
    tracker->field = field_of_orbital(&tracker->wavefunction, SPIN_ALPHA, index, FIELD_AMPLITUDE);
    tracker->record.number = index + 1;
    return true;
}

/* The file may go on with atoms that the system lacks, such as caps. */
static bool match_atoms(const struct tracker *tracker, const struct topology *topology, const char *path,
                        struct error *error)
{
    const struct wavefunction *wavefunction = &tracker->wavefunction;
    if (tracker->region.atom_count > wavefunction->atom_count)
        return error_set(error, "the selection has %d atoms, but %s has only %d", tracker->region.atom_count, path,
                         wavefunction->atom_count);
    for (int i = 0; topology && i < tracker->region.atom_count; i++) {
        int atom = tracker->region.atoms[i], element = topology->atoms[atom].element;
        if (element && element != wavefunction->elements[i])
            return error_set(error, "atom %d of %s is %s, but the selection has %s, %s, there; the orders must agree",
                             i + 1, path, element_symbol(wavefunction->elements[i]), element_symbol(element),
                             topology_label(topology, atom).text);
    }
    return true;
}

static bool create_given(struct tracker *tracker, const struct analysis_setup *setup, const struct selection *selection,
                         const char *path, struct error *error)
{
    static const char *const computed_only[] = {"-charge", "-unpaired", "-iterations", "-cutoff", "-follow"};
    for (int i = 0; i < selection->count; i++)
        if (!setup->topology || setup->topology->atoms[selection->atoms[i]].mass > 0)
            TS_APPEND(tracker->region.atoms, tracker->region.atom_count, selection->atoms[i]);
    if (tracker->region.atom_count == 0)
        return error_set(error, "the selection holds only massless sites");
    tracker->embedding.positions = TS_NEW(struct dvec3, tracker->region.atom_count);
    enum spin spin = SPIN_ALPHA;
    int index = 0;
    if (!refuse_options(&setup->options, computed_only, TS_COUNT(computed_only), "does not go with -wavefunction",
                        error) ||
        !spin_from_name(option_text_or(&setup->options, "-spin", "alpha"), &spin, error) ||
        !wavefunction_read(path, &tracker->wavefunction, error) ||
        !match_atoms(tracker, setup->topology, path, error) ||
        !wavefunction_find_orbital(&tracker->wavefunction, spin, tracker->name, &index, error))
        return false;
    tracker->given = field_of_orbital(&tracker->wavefunction, spin, index, FIELD_AMPLITUDE);
    tracker->field = field_of_orbital(&tracker->wavefunction, spin, index, FIELD_AMPLITUDE);
    tracker->record.energy = EV_PER_HARTREE * wavefunction_set(&tracker->wavefunction, spin)->orbitals[index].energy;
    return true;
}

bool tracker_create(struct tracker *tracker, const struct analysis_setup *setup, struct error *error)
{
    const char *path = option_text(&setup->options, "-wavefunction");
    *tracker = (struct tracker){.name = memory_format("%s", option_text_or(&setup->options, "-orbital", "homo"))};
    struct selection selection;
    if (!selection_require(option_text_or(&setup->options, "-select", "all"), setup->topology, setup->start, &selection,
                           error))
        return false;
    bool ok = path ? create_given(tracker, setup, &selection, path, error)
                   : create_computed(tracker, setup, &selection, error);
    free(selection.atoms);
    tracker->energies = TS_NEW(double, tracker->wavefunction.spins[SPIN_ALPHA].count);
    tracker->positions = TS_NEW(struct dvec3, tracker->wavefunction.atom_count);
    return ok;
}

void tracker_clear(struct tracker *tracker)
{
    region_clear(&tracker->region);
    free(tracker->embedding.positions);
    free(tracker->embedding.charge_positions);
    free(tracker->embedding.charges);
    free(tracker->embedding.charge_elements);
    wavefunction_clear(&tracker->wavefunction);
    gfn2_destroy(tracker->gfn2);
    free(tracker->name);
    field_clear(&tracker->given);
    field_clear(&tracker->field);
    free(tracker->energies);
    free(tracker->positions);
    *tracker = (struct tracker){0};
}

/* Moves a field by the best fit of `from` onto `to`, and returns their RMSD. */
static double move_with_atoms(struct field *field, const struct dvec3 *from, const struct dvec3 *to, int count)
{
    struct dvec3 from_centre = mean_position(from, count), to_centre = mean_position(to, count);
    struct qcp_matrix products = {0};
    double squares = 0;
    for (int i = 0; i < count; i++) {
        struct dvec3 x = dvec3_sub(from[i], from_centre), y = dvec3_sub(to[i], to_centre);
        for (int axis = 0; axis < 3; axis++)
            products.row[axis] = dvec3_add_scaled(products.row[axis], dvec3_at(x, axis), y);
        squares += dvec3_dot(x, x) + dvec3_dot(y, y);
    }
    struct qcp_fit fit = qcp_superpose(&products, squares);
    gaussians_move(&field->gaussians, field->weights, fit.rotation.row,
                   dvec3_sub(to_centre, qcp_rotate(&fit.rotation, from_centre)));
    return qcp_rmsd(fit.overlap, squares, count);
}

static void carry(struct tracker *tracker)
{
    struct field *field = &tracker->field;
    int count = tracker->region.atom_count;
    for (int i = 0; i < count; i++)
        tracker->positions[i] = dvec3_scale(tracker->embedding.positions[i], 1 / ANGSTROMS_PER_BOHR);
    memcpy(field->gaussians.items, tracker->given.gaussians.items, field->gaussians.count * sizeof(struct gaussian));
    memcpy(field->weights, tracker->given.weights, field->gaussians.term_count * sizeof(double));
    tracker->record.rmsd =
        ANGSTROMS_PER_BOHR * move_with_atoms(field, tracker->wavefunction.positions, tracker->positions, count);
}

/* The last orbital is turned with the region and put on the atoms' new places, so that neither tumbling nor flexing
   hides it. It then lies in the new basis, and its overlaps with the new orbitals are its expansion in them. */
static double *overlaps_with_last(struct tracker *tracker)
{
    const struct wavefunction *wavefunction = &tracker->wavefunction;
    const struct orbital_set *set = &wavefunction->spins[SPIN_ALPHA];
    move_with_atoms(&tracker->field, tracker->positions, wavefunction->positions, wavefunction->atom_count);
    struct expansion expansion = expansion_create(wavefunction);
    double *overlaps = TS_NEW(double, set->count), square = 0;
    expansion_overlaps(&expansion, set, &expansion.gaussians, tracker->field.weights, overlaps);
    expansion_clear(&expansion);
    for (int i = 0; i < set->count; i++)
        square += overlaps[i] * overlaps[i];
    for (int i = 0; i < set->count; i++)
        overlaps[i] /= sqrt(square);
    return overlaps;
}

static void follow(struct tracker *tracker)
{
    const struct wavefunction *wavefunction = &tracker->wavefunction;
    int index = 0;
    double overlap = 1;
    TS_REQUIRE(wavefunction_find_orbital(wavefunction, SPIN_ALPHA, tracker->name, &index, &tracker->failure));
    if (tracker->record.successes > 0) {
        double *overlaps = overlaps_with_last(tracker);
        for (int i = 0; tracker->by_overlap && i < wavefunction->spins[SPIN_ALPHA].count; i++)
            index = fabs(overlaps[i]) > fabs(overlaps[index]) ? i : index;
        overlap = overlaps[index];
        free(overlaps);
    }
    field_clear(&tracker->field);
    tracker->field = field_of_orbital(wavefunction, SPIN_ALPHA, index, FIELD_AMPLITUDE);
    for (int term = 0; overlap < 0 && term < tracker->field.gaussians.term_count; term++)
        tracker->field.weights[term] = -tracker->field.weights[term];
    memcpy(tracker->positions, wavefunction->positions, wavefunction->atom_count * sizeof(struct dvec3));
    tracker->record.energy = tracker->energies[index];
    tracker->record.number = index + 1;
    tracker->record.overlap = fabs(overlap);
}

static bool compute(struct tracker *tracker)
{
    struct orbital_record *record = &tracker->record;
    const struct orbital_set *set = &tracker->wavefunction.spins[SPIN_ALPHA];
    bool ok = gfn2_solve(tracker->gfn2, &tracker->embedding, &tracker->wavefunction, &tracker->failure);
    record->energy = record->gap = record->number = record->overlap = NAN;
    for (int i = 0; i < set->count; i++) {
        tracker->energies[i] = ok ? EV_PER_HARTREE * set->orbitals[i].energy : NAN;
        if (i > 0 && set->orbitals[i].occupation == 0 && set->orbitals[i - 1].occupation > 0)
            record->gap = tracker->energies[i] - tracker->energies[i - 1];
    }
    if (ok)
        follow(tracker);
    return ok;
}

void tracker_advance(struct tracker *tracker, const struct dvec3 *all, const struct cell *cell)
{
    region_embed(&tracker->region, all, cell, tracker->cutoff, &tracker->embedding);
    tracker->record.centre = mean_position(tracker->embedding.positions, tracker->region.atom_count);
    if (!tracker->gfn2)
        carry(tracker);
    tracker->record.converged = !tracker->gfn2 || compute(tracker);
    tracker->record.successes += tracker->record.converged;
}
