/* Virtual sites. Host positions are relative to the first host. */
#include "reference/ledger.h"

static struct dvec3 unit(struct dvec3 v)
{
    return dvec3_scale(v, 1 / dvec3_length(v));
}

/* From internal coordinates: a distance, an angle with `first`, and a torsion about it that is zero on the side of
   `second`. */
static struct dvec3 from_internal(struct dvec3 first, struct dvec3 second, const double p[3])
{
    struct dvec3 axis = unit(first);
    struct dvec3 cis = unit(dvec3_add_scaled(second, -dvec3_dot(second, axis), axis));
    struct dvec3 across = dvec3_add_scaled(dvec3_scale(cis, cos(p[2])), sin(p[2]), dvec3_cross(cis, axis));
    return dvec3_scale(dvec3_add_scaled(dvec3_scale(axis, cos(p[1])), sin(p[1]), across), p[0]);
}

static struct dvec3 site_position(const struct virtual_site *site, const struct dvec3 *r)
{
    struct dvec3 d1 = dvec3_sub(r[1], r[0]), d2 = dvec3_sub(r[2], r[0]), offset = {0, 0, 0};
    const double *p = site->p;
    switch (site->kind) {
    case SITE_LINEAR:
        offset = dvec3_add_scaled(dvec3_add_scaled(dvec3_scale(d1, p[0]), p[1], d2), p[2], dvec3_cross(d1, d2));
        break;
    case SITE_ALONG:
        offset = dvec3_add_scaled(dvec3_scale(d1, p[2]), p[0], unit(dvec3_add_scaled(d1, p[1], dvec3_sub(d2, d1))));
        break;
    case SITE_RELATIVE:
        offset = from_internal(d1, d2, p);
        break;
    case SITE_BISECTOR:
        offset = from_internal(dvec3_add(d1, d2), d2, p);
        break;
    }
    return dvec3_add(r[0], offset);
}

static void gather_hosts(const struct ledger *ledger, const struct virtual_site *site, struct dvec3 r[3])
{
    for (int k = 0; k < 3; k++)
        r[k] = ledger_separation(ledger, site->hosts[0], site->hosts[k]);
}

void ledger_place_sites(const struct ledger *ledger)
{
    struct dvec3 *positions = ledger->sums->positions, r[3];
    for (int i = 0; i < ledger->topology->site_count; i++) {
        const struct virtual_site *site = &ledger->topology->sites[i];
        gather_hosts(ledger, site, r);
        positions[site->site] = dvec3_add(positions[site->hosts[0]], site_position(site, r));
    }
}

struct pushed_site {
    const struct virtual_site *site;
    struct dvec3 force;
};

static double energy_of_push(const struct dvec3 *r, const void *parameters)
{
    const struct pushed_site *pushed = parameters;
    return -dvec3_dot(pushed->force, site_position(pushed->site, r));
}

void ledger_pass_site_forces(const struct ledger *ledger)
{
    for (int i = 0; i < ledger->topology->site_count; i++) {
        const struct virtual_site *site = &ledger->topology->sites[i];
        struct pushed_site pushed = {site, ledger->sums->forces[site->site]};
        struct dvec3 r[3];
        gather_hosts(ledger, site, r);
        struct dvec3 place = site_position(site, r);
        for (int k = 0; k < 3; k++)
            ledger_force(ledger, site->hosts[k], dvec3_sub(r[k], place),
                         numerical_force(energy_of_push, &pushed, r, k));
        ledger->sums->forces[site->site] = dvec3_make(0, 0, 0);
    }
}
