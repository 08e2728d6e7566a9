/* The small files of this folder, and edited copies of them. Tests run with the folder `files` as their own. */
#pragma once

#include "io/structure/structure.h"
#include "support/scratch.h"

int fixtures_run(int argc, char **argv, const struct CMUnitTest *tests, int count);

/* A copy in the scratch folder with each `from`, of which there must be one, replaced. It may be edited again. */
struct path edited(void **state, const char *path, const char *from, const char *to);

/* Fails unless `ok` is false and the message has these words. */
#define assert_refused(ok, error, words) fixtures_refused(ok, error, words, __FILE__, __LINE__)
void fixtures_refused(bool ok, const struct error *error, const char *words, const char *file, int line);

/* NULL if the two atoms, the lower first, are not a special pair. */
const struct special_pair *find_special_pair(const struct topology *topology, int one, int other);
struct lj_pair lj_between(const struct topology *topology, int one, int other);
