#include "analysis/selection/backbone.h"

#include "base/memory.h"
#include "base/units.h"

#include <string.h>

#define LONGEST_PEPTIDE_BOND 2.5

/* The first atom with one of these names. */
static bool find_atom(const struct selection_context *context, const struct amino_acid *residue, const char *names,
                      struct dvec3 *position)
{
    for (int atom = residue->first_atom; atom < residue->end_atom; atom++)
        if (name_is_listed(context->topology->atoms[atom].name, names)) {
            *position = context->frame->positions[atom];
            return true;
        }
    return false;
}

struct backbone backbone_find(const struct selection_context *context)
{
    struct backbone backbone = {0};
    for (int first = 0, end = 0; first < context->atom_count; first = end) {
        end = context_residue_end(context, first);
        struct amino_acid residue = {.first_atom = first, .end_atom = end};
        if (!find_atom(context, &residue, "CA", &residue.ca) || !find_atom(context, &residue, "N", &residue.n) ||
            !find_atom(context, &residue, "C", &residue.c) ||
            !find_atom(context, &residue, PEPTIDE_OXYGENS, &residue.o))
            continue;
        residue.proline = name_is_listed(context->topology->atoms[first].residue_name, "PRO HYP");
        if (backbone.count > 0) {
            const struct amino_acid *last = &backbone.residues[backbone.count - 1];
            residue.chain = last->chain + (dvec3_length(dvec3_sub(residue.n, last->c)) > LONGEST_PEPTIDE_BOND);
        }
        TS_APPEND(backbone.residues, backbone.count, residue);
    }
    return backbone;
}

bool backbone_joins(const struct backbone *backbone, int first, int last)
{
    return first >= 0 && last < backbone->count && backbone->residues[first].chain == backbone->residues[last].chain;
}

static double torsion(struct dvec3 a, struct dvec3 b, struct dvec3 c, struct dvec3 d)
{
    struct dvec3 first = dvec3_sub(b, a), axis = dvec3_sub(c, b), normal = dvec3_cross(axis, dvec3_sub(d, c));
    return atan2(dvec3_length(axis) * dvec3_dot(first, normal), dvec3_dot(dvec3_cross(first, axis), normal)) /
           RADIANS_PER_DEGREE;
}

double backbone_phi(const struct backbone *backbone, int residue)
{
    const struct amino_acid *own = &backbone->residues[residue];
    return backbone_joins(backbone, residue - 1, residue) ? torsion(own[-1].c, own->n, own->ca, own->c) : 0;
}

double backbone_psi(const struct backbone *backbone, int residue)
{
    const struct amino_acid *own = &backbone->residues[residue];
    return backbone_joins(backbone, residue, residue + 1) ? torsion(own->n, own->ca, own->c, own[1].n) : 0;
}
