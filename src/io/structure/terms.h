/* What the readers of force fields share. */
#pragma once

#include "base/error.h"
#include "model/topology.h"

enum { HIGHEST_PERIODICITY = 100, SMALLEST_CMAP = 4, LARGEST_CMAP = 360 };

bool terms_repeat_an_atom(const int *atoms, int count);
bool terms_touch_a_site(const struct topology *topology, const int *atoms, int count);

/* Adds a map of size x size values and returns its index. */
int terms_add_cmap_grid(struct topology *topology, int size, const double *values);

/* Makes a virtual site of each massless atom that is not one yet, from its bond and the shape of its host: water with
   four or five sites, or one point beyond a terminal atom. Then drops all bonds to sites. Needs elements. */
bool terms_place_extra_points(struct topology *topology, struct error *error);
