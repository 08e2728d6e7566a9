/* What the name of an input says about it. Case makes no difference. */
#pragma once

#include <stdbool.h>

/* Whether it ends in .gz. */
bool file_name_is_zipped(const char *path);

/* Whether it ends in `ending`, such as ".pdb", before any .gz. */
bool file_name_has_ending(const char *path, const char *ending);
