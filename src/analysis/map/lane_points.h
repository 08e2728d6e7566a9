/* Points that are listed one by one and then used as lanes. An item of a map kernel takes several vectors of them, so
   that each atom that it loads serves many. */
#pragma once

#include "analysis/map/map.h"
#include "base/lane.h"

enum { WIDTH = POINTS_PER_ITEM * LANES };

struct lane_points {
    float x[WIDTH], y[WIDTH], z[WIDTH];
};

TS_INLINE void lane_points_put(struct lane_points *points, int index, struct vec3 point)
{
    points->x[index] = point.x;
    points->y[index] = point.y;
    points->z[index] = point.z;
}

TS_INLINE struct lane3 lane_points_get(const struct lane_points *points, int vector)
{
    struct lane3 lanes;
    memcpy(&lanes.x, points->x + vector * LANES, sizeof(lane));
    memcpy(&lanes.y, points->y + vector * LANES, sizeof(lane));
    memcpy(&lanes.z, points->z + vector * LANES, sizeof(lane));
    return lanes;
}
