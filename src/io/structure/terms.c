#include "io/structure/terms.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

bool terms_repeat_an_atom(const int *atoms, int count)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (atoms[i] == atoms[j])
                return true;
    return false;
}

bool terms_touch_a_site(const struct topology *topology, const int *atoms, int count)
{
    for (int i = 0; i < count; i++)
        if (topology->atoms[atoms[i]].mass == 0)
            return true;
    return false;
}

int terms_add_cmap_grid(struct topology *topology, int size, const double *values)
{
    TS_APPEND(topology->cmap_grids, topology->cmap_grid_count, (struct cmap_grid){size, topology->cmap_value_count});
    for (int i = 0; i < size * size; i++)
        TS_APPEND(topology->cmap_values, topology->cmap_value_count, values[i]);
    return topology->cmap_grid_count - 1;
}

/* An atom's bonds to atoms with mass, and the first two of them. */
struct surroundings {
    int count, neighbours[2];
    double lengths[2];
    double angle; /* Between the two; 0 if unknown. */
    int points, placed_points;
    bool is_site;
};

static struct surroundings *survey(const struct topology *topology)
{
    struct surroundings *all = TS_NEW(struct surroundings, topology->atom_count);
    for (int end = 0; end < 2 * topology->bond_count; end++) {
        const struct bond *bond = &topology->bonds[end / 2];
        struct surroundings *near = &all[bond->atoms[end % 2]];
        int other = bond->atoms[1 - end % 2];
        if (topology->atoms[other].mass == 0) {
            near->points++;
        } else if (near->count++ < 2) {
            near->neighbours[near->count - 1] = other;
            near->lengths[near->count - 1] = bond->length;
        }
    }
    for (int i = 0; i < topology->angle_count; i++) {
        const int *atoms = topology->angles[i].atoms;
        if (topology->atoms[atoms[0]].mass > 0 && topology->atoms[atoms[2]].mass > 0)
            all[atoms[1]].angle = topology->angles[i].angle;
    }
    for (int i = 0; i < topology->site_count; i++)
        all[topology->sites[i].site].is_site = true;
    return all;
}

/* From the angle term, or else from the bond between the hydrogens; 0 if there is neither. */
static double water_angle(const struct surroundings *all, const struct surroundings *oxygen)
{
    const struct surroundings *hydrogen = &all[oxygen->neighbours[0]];
    for (int i = 0; oxygen->angle == 0 && i < int_min(hydrogen->count, 2); i++)
        if (hydrogen->neighbours[i] == oxygen->neighbours[1])
            return 2 * asin(hydrogen->lengths[i] / (2 * oxygen->lengths[0]));
    return oxygen->angle;
}

/* Fixed weights put the point at its distance when the water has its equilibrium shape. */
static bool place_on_water(const struct surroundings *host, double angle, double distance, struct virtual_site *site)
{
    double arm = host->lengths[0], bisector = 2 * arm * cos(angle / 2);
    site->kind = SITE_LINEAR;
    site->hosts[2] = host->neighbours[1];
    site->p[0] = site->p[1] = distance / bisector;
    /* Two points lie behind the oxygen, half the tetrahedral angle to each side of the plane. */
    if (host->points == 2) {
        site->p[0] = site->p[1] = -distance * sqrt(1.0 / 3) / bisector;
        site->p[2] = (host->placed_points ? -1 : 1) * distance * sqrt(2.0 / 3) / (arm * arm * sin(angle));
    }
    return host->points <= 2 && angle > 0 && isfinite(site->p[0] + site->p[2]);
}

static bool place(struct topology *topology, struct surroundings *all, int point)
{
    if (all[point].count != 1)
        return false;
    struct surroundings *host = &all[all[point].neighbours[0]];
    double distance = all[point].lengths[0];
    struct virtual_site site = {
        point, {all[point].neighbours[0], host->neighbours[0], host->neighbours[0]}, SITE_ALONG, {-distance}};
    bool water = host->count == 2 && topology->atoms[host->neighbours[0]].element == HYDROGEN &&
                 topology->atoms[host->neighbours[1]].element == HYDROGEN;
    if (water ? !place_on_water(host, water_angle(all, host), distance, &site) : host->count != 1 || host->points != 1)
        return false;
    host->placed_points++;
    TS_APPEND(topology->sites, topology->site_count, site);
    return true;
}

bool terms_place_extra_points(struct topology *topology, struct error *error)
{
    struct surroundings *all = NULL;
    bool ok = true;
    for (int atom = 0; ok && atom < topology->atom_count; atom++) {
        if (topology->atoms[atom].mass > 0)
            continue;
        all = all ? all : survey(topology);
        if (!all[atom].is_site && !place(topology, all, atom))
            ok = error_set(error,
                           "%s has no mass, and its bonds do not say where it lies. Supported are the points of four- "
                           "and five-site water, one point beyond a terminal atom, and the lone pairs of a psf",
                           topology_label(topology, atom).text);
    }
    free(all);
    int kept = 0;
    for (int i = 0; i < topology->bond_count; i++)
        if (!terms_touch_a_site(topology, topology->bonds[i].atoms, 2))
            topology->bonds[kept++] = topology->bonds[i];
    topology->bond_count = kept;
    return ok;
}
