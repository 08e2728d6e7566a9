/* An H5MD file whose positions lie in parts: H5MD files that each hold a fixed range of the stored atoms. The main
   file shows them as one virtual dataset. Their folder lies beside it and has a name of its own, so the main file can
   be renamed, as for a backup, and never meets the parts of another. */
#pragma once

#include "base/error.h"

#include <limits.h>

/* A reader holds all parts open, and a process may usually open 256 files or more. */
enum { H5MD_MOST_PARTS = 128 };

struct h5md_parts {
    int count; /* 0 for a single file. */
    int atom_count;
    char folder[NAME_MAX + 1];
};

/* For a new file at `path`. A count of 1 or less gives no parts. */
struct h5md_parts h5md_parts_plan(const char *path, int count, int atom_count);

static inline int h5md_part_start(const struct h5md_parts *parts, int part)
{
    return (int)((int64_t)parts->atom_count * part / parts->count);
}

static inline int h5md_part_size(const struct h5md_parts *parts, int part)
{
    return h5md_part_start(parts, part + 1) - h5md_part_start(parts, part);
}

/* The absolute path of the folder, for a main file in `beside`; and that of a part. Release with free(). */
char *h5md_parts_folder(const struct h5md_parts *parts, const char *beside);
char *h5md_part_path(const char *folder, int part);

/* libhdf5 reads what a virtual dataset lacks as its fill value, without a word. This names the part instead. */
bool h5md_parts_check(const struct h5md_parts *parts, const char *path, int64_t frames, struct error *error);
