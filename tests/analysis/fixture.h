/* A made-up system, and analyses of it. */
#pragma once

#include "analysis/insitu.h"
#include "base/qcp.h"
#include "reference/sample.h"
#include "support/scratch.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first word is the kind. The first fails the test on an error; the second unless the error holds `cause`. */
struct analysis *fixture_create(const struct testing *testing, const struct sample *sample, const char *const *words);
void fixture_refuses(const struct testing *testing, const struct sample *sample, const char *const *words,
                     const char *cause);

void fixture_feed(const struct testing *testing, struct analysis *analysis, const struct frame *frame);

/* Replaces the analysis by a new one that was restored from it. */
struct analysis *fixture_resume(const struct testing *testing, const struct sample *sample, const char *const *words,
                                struct analysis *analysis);

struct qcp_matrix fixture_rotation(uint64_t *seed);

/* A copy with each atom moved by up to `noise`; with `tumble`, it is then turned and shifted, cell and all. */
struct frame fixture_frame(const struct frame *frame, double noise, bool tumble, uint64_t *seed);

/* Calls `visit` with the length of each image of a displacement, up to `turns` cells away along each periodic edge. */
void fixture_images(const struct cell *cell, struct dvec3 displacement, int turns, void (*visit)(void *, double),
                    void *context);
