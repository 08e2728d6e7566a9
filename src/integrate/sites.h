/* The kernels of virtual sites. A site's term has the site, its three hosts, and four parameters. */
#pragma once

#include "domdec/term_lists.h"

/* The first two are as in model/topology.h. The third has coordinates along the first host's bond, across it in the
   hosts' plane and out of that plane, and then how much of the second bond joins the first. */
enum site_term { SITE_TERM_LINEAR, SITE_TERM_ALONG, SITE_TERM_FRAME, SITE_TERMS };

struct place_sites_args {
    struct atoms atoms;
    struct term_ranges sites;
};
TS_DECLARE_KERNEL(place_sites)

/* Hands each site's force to its hosts. */
struct pass_site_forces_args {
    struct atoms atoms;
    struct term_ranges sites;
    enum wanted wanted;
};
TS_DECLARE_KERNEL(pass_site_forces)
