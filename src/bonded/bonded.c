#include "bonded/bonded.h"

#include "base/memory.h"
#include "bonded/terms.h"

#include <stdlib.h>

struct bonded {
    struct domain *domain;
    struct term_lists lists;
    struct bonded_forces_args args;
    double constant[ENERGY_TERMS];
};

bool bonded_accepts(const struct topology *topology, struct error *error)
{
    for (const struct cmap *cmap = topology->cmaps; cmap < topology->cmaps + topology->cmap_count; cmap++)
        if (memcmp(cmap->atoms + 1, cmap->atoms + 4, 3 * sizeof(int)) != 0)
            return error_set(error, "the two torsions of the correction map at %s do not share three atoms",
                             topology_label(topology, cmap->atoms[2]).text);
    return true;
}

double bonded_extent(const struct topology *topology, const struct cell *cell, const struct dvec3 *positions)
{
    struct topology shallow = *topology;
    struct topology_array arrays[TOPOLOGY_ARRAYS];
    topology_arrays(&shallow, arrays);
    double extent = 0;
    for (const struct topology_array *array = arrays; array < arrays + TOPOLOGY_ARRAYS; array++)
        for (int item = 0; array->count != &shallow.exclusion_count && array->atoms_per_item && item < *array->count;
             item++) {
            const int *atoms = (const int *)((const char *)*array->items + item * array->size);
            for (int k = 1; k < array->atoms_per_item; k++) {
                struct dvec3 d = dvec3_sub(positions[atoms[k]], positions[atoms[0]]);
                if (dvec3_length(d) > extent)
                    extent = fmax(extent, dvec3_length(cell_wrap(cell, d)));
            }
        }
    return extent;
}

enum { MOST_PARAMETERS = 5 };

struct builder {
    struct term_table tables[BONDED_KINDS];
    const bool *frozen;
    const int *repeats;
};

/* False if the term is left out. A parameter that is an integer is passed through float_from_bits. */
static bool add(struct builder *builder, enum bonded_kind kind, const int *atoms,
                const float parameters[MOST_PARAMETERS])
{
    struct term_table *table = &builder->tables[kind];
    union term term = {{0}};
    bool frozen = builder->frozen != NULL;
    for (int k = 0; k < table->atoms_per_term; k++) {
        term.atom[k] = atoms[k];
        frozen = frozen && builder->frozen[atoms[k]];
    }
    memcpy(term.parameter + table->atoms_per_term, parameters,
           int_min(MOST_PARAMETERS, TERM_WORDS - table->atoms_per_term) * sizeof(float));
    if (!frozen)
        TS_APPEND(table->terms, table->count, term);
    return !frozen;
}

static void add_bonds(struct builder *builder, enum bonded_kind kind, const struct bond *bonds, int count,
                      const bool *omitted)
{
    for (int i = 0; i < count; i++)
        if (bonds[i].k != 0 && !(omitted && omitted[i]))
            add(builder, kind, bonds[i].atoms,
                (float[MOST_PARAMETERS]){(float)bonds[i].k, (float)bonds[i].length, (float)bonds[i].length,
                                         bonds[i].quartic ? (float)(0.5 / bonds[i].length) : 0, INFINITY});
}

/* An atom's springs get a quarter of the range of its narrow sum. */
static void add_springs(struct builder *builder, const struct topology *topology)
{
    int *springs_of = TS_NEW(int, topology->atom_count);
    for (int end = 0; end < 2 * topology->spring_count; end++)
        springs_of[topology->springs[end / 2].atoms[end % 2]]++;
    for (const struct spring *spring = topology->springs; spring < topology->springs + topology->spring_count;
         spring++) {
        float share = NARROW_SUM_LIMIT / FORCE_UNITS / 4 /
                      (float)int_max(springs_of[spring->atoms[0]], springs_of[spring->atoms[1]]);
        add(builder, TERM_BOND, spring->atoms,
            (float[MOST_PARAMETERS]){(float)spring->k, (float)spring->lower, (float)spring->upper, 0, share * share});
    }
    free(springs_of);
}

static void add_angles(struct builder *builder, const struct topology *topology, const bool *omitted)
{
    for (int i = 0; i < topology->angle_count; i++) {
        const struct angle *angle = &topology->angles[i];
        if (angle->k != 0 && !(omitted && omitted[i]))
            add(builder, TERM_ANGLE, angle->atoms,
                (float[MOST_PARAMETERS]){(float)angle->k, (float)(angle->cosine ? cos(angle->angle) : angle->angle),
                                         angle->cosine});
    }
}

/* Returns the sum of their offsets in the whole system. */
static double add_torsions(struct builder *builder, enum bonded_kind kind, const struct torsion *torsions, int count)
{
    double offsets = 0;
    for (const struct torsion *torsion = torsions; torsion < torsions + count; torsion++) {
        const float parameters[MOST_PARAMETERS] = {(float)torsion->k, (float)cos(torsion->phase),
                                                   (float)sin(torsion->phase), float_from_bits(torsion->n)};
        if ((torsion->k != 0 || torsion->offset != 0) && add(builder, kind, torsion->atoms, parameters))
            offsets += builder->repeats[torsion->atoms[0]] * torsion->offset;
    }
    return offsets;
}

static void add_pairs(struct builder *builder, const struct topology *topology, const struct nonbonded_physics *physics)
{
    double coulomb = coulomb_factor(physics) / (physics->cutoff * physics->cutoff);
    for (int i = 0; i < topology->special_pair_count; i++) {
        const struct special_pair *pair = &topology->special_pairs[i];
        double charges =
            pair->coulomb_scale * topology->atoms[pair->atoms[0]].charge * topology->atoms[pair->atoms[1]].charge;
        struct lj_coefficients lj = lj_coefficients_of(pair->lj, physics, 1);
        add(builder, TERM_PAIR, pair->atoms, (float[MOST_PARAMETERS]){(float)(coulomb * charges), lj.a, lj.b});
    }
}

/* Returns the patches, which lie where the values do, in device memory. */
static const struct cmap_patch *add_cmaps(struct builder *builder, struct device *device,
                                          const struct topology *topology)
{
    struct cmap_patch *patches = TS_NEW(struct cmap_patch, topology->cmap_value_count);
    for (const struct cmap_grid *grid = topology->cmap_grids; grid < topology->cmap_grids + topology->cmap_grid_count;
         grid++)
        cmap_fit(topology->cmap_values + grid->first, grid->size, patches + grid->first);
    for (const struct cmap *cmap = topology->cmaps; cmap < topology->cmaps + topology->cmap_count; cmap++) {
        const struct cmap_grid *grid = &topology->cmap_grids[cmap->map];
        const int atoms[] = {cmap->atoms[0], cmap->atoms[1], cmap->atoms[2], cmap->atoms[3], cmap->atoms[7]};
        add(builder, TERM_CMAP, atoms,
            (float[MOST_PARAMETERS]){float_from_bits(grid->first), float_from_bits(grid->size)});
    }
    const struct cmap_patch *uploaded = device_duplicate(device, patches, topology->cmap_value_count, sizeof *patches);
    free(patches);
    return uploaded;
}

static void import_partners(struct domain *domain, const struct term_table *tables)
{
    bool *is_partner = TS_NEW(bool, domain->topology_atoms);
    for (const struct term_table *table = tables; table < tables + BONDED_KINDS; table++)
        for (int i = 0; i < table->count; i++)
            for (int k = 1; k < table->atoms_per_term; k++)
                is_partner[table->terms[i].atom[k]] = true;
    domain_import(domain, ROLE_TERM, is_partner, domain->plan.term_reach);
    free(is_partner);
}

struct bonded *bonded_create(struct domain *domain, const struct topology *topology,
                             const struct nonbonded_physics *physics, struct omitted_terms omitted)
{
    static const int atoms_per_term[BONDED_KINDS] = {5, 4, 4, 3, 2, 2, 2};
    struct builder builder = {.frozen = omitted.frozen_atoms, .repeats = domain->repeats};
    for (int kind = 0; kind < BONDED_KINDS; kind++)
        builder.tables[kind].atoms_per_term = atoms_per_term[kind];
    struct bonded *bonded = TS_NEW(struct bonded, 1);
    add_bonds(&builder, TERM_BOND, topology->bonds, topology->bond_count, omitted.bonds);
    add_bonds(&builder, TERM_UREY_BRADLEY, topology->urey_bradleys, topology->urey_bradley_count,
              omitted.urey_bradleys);
    add_springs(&builder, topology);
    add_angles(&builder, topology, omitted.angles);
    add_pairs(&builder, topology, physics);
    bonded->constant[ENERGY_DIHEDRAL] =
        add_torsions(&builder, TERM_DIHEDRAL, topology->dihedrals, topology->dihedral_count);
    bonded->constant[ENERGY_IMPROPER] =
        add_torsions(&builder, TERM_IMPROPER, topology->impropers, topology->improper_count);
    bonded->domain = domain;
    bonded->args = (struct bonded_forces_args){.positions = domain->atoms.positions,
                                               .box = domain->atoms.box,
                                               .patches = add_cmaps(&builder, domain->device, topology),
                                               .tabulated = tabulated_upload(domain->device, topology, physics, 1),
                                               .lj = physics->lj,
                                               .coulomb = physics->coulomb,
                                               .lj_switch = lj_switch_make(physics),
                                               .cutoff = (float)physics->cutoff,
                                               .forces = domain->atoms.forces,
                                               .tallies = domain->atoms.tallies};
    import_partners(domain, builder.tables);
    bonded->lists = term_lists_create(domain, CENSUS_BONDED_TERMS, builder.tables, BONDED_KINDS);
    return bonded;
}

void bonded_destroy(struct bonded *bonded)
{
    if (!bonded)
        return;
    term_lists_destroy(bonded->domain->device, &bonded->lists);
    TS_DEVICE_FREE(bonded->domain->device, (void *)bonded->args.patches, (void *)bonded->args.tabulated);
    free(bonded);
}

void bonded_assign(struct bonded *bonded)
{
    term_lists_assign(bonded->domain, &bonded->lists);
    bonded->args.terms = bonded->lists.local;
}

int bonded_term_count(const struct bonded *bonded)
{
    return term_items(&bonded->args.terms);
}

void bonded_add_forces(struct bonded *bonded, enum wanted wanted)
{
    bonded->args.wanted = wanted;
    TS_LAUNCH(bonded->domain->device, bonded_forces, term_items(&bonded->args.terms), &bonded->args);
}

void bonded_add_constants(const struct bonded *bonded, double energy[ENERGY_TERMS])
{
    for (int term = 0; term < ENERGY_TERMS; term++)
        energy[term] += bonded->constant[term];
}
