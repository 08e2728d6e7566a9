#include "model/repartition.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

/* Water is an oxygen with two hydrogens and no other bond. */
static void leave_out_water(const struct topology *topology, int *partner)
{
    int *hydrogens = TS_NEW(int, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (partner[atom] >= 0)
            hydrogens[partner[atom]]++;
    for (int i = 0; i < topology->bond_count; i++) {
        const int *ends = topology->bonds[i].atoms;
        if (topology->atoms[ends[0]].element > HYDROGEN && topology->atoms[ends[1]].element > HYDROGEN)
            hydrogens[ends[0]] = hydrogens[ends[1]] = 0;
    }
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (partner[atom] >= 0 && topology->atoms[partner[atom]].element == OXYGEN && hydrogens[partner[atom]] == 2)
            partner[atom] = -1;
    free(hydrogens);
}

bool repartition_hydrogen_mass(struct topology *topology, double mass, bool water, struct error *error)
{
    const double lightest = 1;
    if (!(mass >= lightest))
        return error_set(error, "a hydrogen mass of %g is below %g amu; 3.024 is usual", mass, lightest);
    int *partner = elements_hydrogen_partners(topology);
    if (!water)
        leave_out_water(topology, partner);
    double *gain = TS_NEW(double, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (partner[atom] >= 0)
            gain[partner[atom]] -= mass - topology->atoms[atom].mass;
    bool ok = true;
    for (int atom = 0; ok && atom < topology->atom_count; atom++)
        if (gain[atom] < 0 && topology->atoms[atom].mass + gain[atom] < lightest)
            ok = error_set(error, "a hydrogen mass of %g would leave %s with %.3f amu; 3.024 is usual", mass,
                           topology_label(topology, atom).text, topology->atoms[atom].mass + gain[atom]);
    for (int atom = 0; ok && atom < topology->atom_count; atom++)
        topology->atoms[atom].mass = partner[atom] >= 0 ? mass : topology->atoms[atom].mass + gain[atom];
    free(partner);
    free(gain);
    return ok;
}
