/* Three-vectors: `vec3` in single precision, `dvec3` in double. */
#pragma once

#include "base/compiler.h"

#include <math.h>

struct vec3 {
    float x, y, z;
};

TS_INLINE struct vec3 vec3_make(float x, float y, float z)
{
    struct vec3 v = {x, y, z};
    return v;
}

TS_INLINE struct vec3 vec3_sub(struct vec3 a, struct vec3 b)
{
    return vec3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

TS_INLINE struct vec3 vec3_scale(struct vec3 a, float s)
{
    return vec3_make(a.x * s, a.y * s, a.z * s);
}

TS_INLINE float vec3_dot(struct vec3 a, struct vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TS_INLINE struct vec3 vec3_cross(struct vec3 a, struct vec3 b)
{
    return vec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

TS_INLINE float vec3_length(struct vec3 a)
{
    return sqrtf(vec3_dot(a, a));
}

struct dvec3 {
    double x, y, z;
};

TS_INLINE struct dvec3 dvec3_make(double x, double y, double z)
{
    struct dvec3 v = {x, y, z};
    return v;
}

TS_INLINE double dvec3_at(struct dvec3 a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

TS_INLINE struct dvec3 dvec3_add(struct dvec3 a, struct dvec3 b)
{
    return dvec3_make(a.x + b.x, a.y + b.y, a.z + b.z);
}

TS_INLINE struct dvec3 dvec3_sub(struct dvec3 a, struct dvec3 b)
{
    return dvec3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

TS_INLINE struct dvec3 dvec3_scale(struct dvec3 a, double s)
{
    return dvec3_make(a.x * s, a.y * s, a.z * s);
}

/* a + s b */
TS_INLINE struct dvec3 dvec3_add_scaled(struct dvec3 a, double s, struct dvec3 b)
{
    return dvec3_make(a.x + s * b.x, a.y + s * b.y, a.z + s * b.z);
}

TS_INLINE double dvec3_dot(struct dvec3 a, struct dvec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TS_INLINE struct dvec3 dvec3_cross(struct dvec3 a, struct dvec3 b)
{
    return dvec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

TS_INLINE double dvec3_length(struct dvec3 a)
{
    return sqrt(dvec3_dot(a, a));
}

TS_INLINE struct vec3 vec3_from(struct dvec3 a)
{
    return vec3_make((float)a.x, (float)a.y, (float)a.z);
}

TS_INLINE struct dvec3 dvec3_from(struct vec3 a)
{
    return dvec3_make(a.x, a.y, a.z);
}
