/* Tells structure files apart by their content, because users give most endings to more than one format. */
#include "base/memory.h"
#include "io/file_name.h"
#include "io/gromacs/gromacs.h"
#include "io/netcdf_header.h"
#include "io/structure/psf.h"
#include "io/structure/readers.h"
#include "model/elements.h"

#include <stdlib.h>
#include <string.h>

enum format { FORMAT_PSF, FORMAT_PRMTOP, FORMAT_PDB, FORMAT_TOP, FORMAT_GRO, FORMAT_OTHER };

static bool has_atom_record(const char *text)
{
    for (const char *line = text; *(line += strspn(line, " \t\r\n")); line += strcspn(line, "\r\n"))
        if (pdb_starts_atom(line))
            return true;
    return false;
}

/* A gro file and an Amber restart both start with a free title and a count, so there the ending decides. */
static enum format format_of(const struct text *text)
{
    const char *start = text->next + strspn(text->next, " \t\r\n");
    if (file_name_has_ending(text->path, ".gro"))
        return FORMAT_GRO;
    if (text_starts_with(start, "PSF") && strstr(start, "!NATOM"))
        return FORMAT_PSF;
    if (text_starts_with(start, "%VERSION") || text_starts_with(start, "%FLAG"))
        return FORMAT_PRMTOP;
    const char *after_title = file_name_has_ending(text->path, ".pdb") ? start : start + strcspn(start, "\r\n");
    if (has_atom_record(after_title))
        return FORMAT_PDB;
    /* No line starts with an atom. The PDB reader can say why. */
    if (file_name_has_ending(text->path, ".pdb") && (strstr(start, "ATOM") || strstr(start, "HETATM")))
        return FORMAT_PDB;
    return file_name_has_ending(text->path, ".top") || file_name_has_ending(text->path, ".itp") ? FORMAT_TOP
                                                                                                : FORMAT_OTHER;
}

static bool read_psf_atoms(struct text *text, struct topology *topology, struct error *error)
{
    struct psf psf;
    bool ok = psf_parse(text, false, &psf, error);
    if (ok) {
        *topology = psf.topology;
        psf.topology = (struct topology){0};
    }
    psf_clear(&psf);
    return ok;
}

static bool read_pdb_atoms(struct text *text, struct topology *topology, struct error *error)
{
    struct pdb pdb;
    bool ok = pdb_parse(text, 0, &pdb, error);
    *topology = pdb.topology;
    frame_clear(&pdb.frame);
    return ok;
}

static bool read_gro_atoms(struct text *text, struct topology *topology, struct error *error)
{
    struct frame frame;
    bool ok = gromacs_parse_gro(text, topology, &frame, error);
    frame_clear(&frame);
    for (int i = 0; i < topology->atom_count; i++) {
        struct atom *atom = &topology->atoms[i];
        atom->element = element_from_name(atom->name, atom->residue_name);
        atom->mass = element_mass(atom->element);
    }
    return ok;
}

static bool read_atoms(struct text *text, struct topology *topology, struct error *error)
{
    switch (format_of(text)) {
    case FORMAT_PSF:
        return read_psf_atoms(text, topology, error);
    case FORMAT_PRMTOP:
        return amber_parse_atoms(text, topology, error);
    case FORMAT_PDB:
        return read_pdb_atoms(text, topology, error);
    case FORMAT_TOP:
        return gromacs_read_top(text->path, NULL, topology, error);
    case FORMAT_GRO:
        return read_gro_atoms(text, topology, error);
    default:
        return error_set(error, "%s names no atoms; give a psf, prmtop, pdb, .top or .gro file", text->path);
    }
}

bool structure_read_atoms(const char *path, struct topology *topology, struct error *error)
{
    struct text text;
    *topology = (struct topology){0};
    bool ok = text_open(&text, path, error) && read_atoms(&text, topology, error);
    text_close(&text);
    return ok;
}

static bool read_text_frame(struct text *text, enum format format, struct frame *frame, struct error *error)
{
    switch (format) {
    case FORMAT_PDB:
        return pdb_parse_frame(text, frame, error);
    case FORMAT_GRO:
        return gromacs_parse_gro(text, NULL, frame, error);
    case FORMAT_OTHER:
        return amber_parse_restart(text, frame, error) ||
               error_append(error, " (coordinates are read from pdb, .gro, NAMD binary and Amber restart files)");
    default:
        return error_set(error, "%s is a topology, which has no coordinates", text->path);
    }
}

static bool read_binary_frame(const char *path, char *bytes, size_t size, struct frame *frame, struct error *error)
{
    if (netcdf_has_signature(bytes, size))
        return amber_parse_netcdf(path, bytes, size, frame, error);
    if (namd_holds_vectors(bytes, size))
        return namd_parse_vectors(path, bytes, size, &frame->positions, &frame->atom_count, error);
    return error_set(error,
                     "%s is neither plain text nor a whole NAMD binary or Amber NetCDF file. It is cut off, or UTF-16 "
                     "(save it as UTF-8), or of a format that is not read, such as trr (convert it to XTC)",
                     path);
}

/* Close the text also after a failure. It stands behind the frame, or is empty if the file is binary. */
static bool read_first_frame(const char *path, struct text *text, enum format *format, struct frame *frame,
                             struct error *error)
{
    *text = (struct text){0};
    *format = FORMAT_OTHER;
    *frame = (struct frame){0};
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    if (!bytes)
        return false;
    if (netcdf_has_signature(bytes, size) || memchr(bytes, '\0', size)) {
        bool ok = read_binary_frame(path, bytes, size, frame, error);
        free(bytes);
        return ok;
    }
    if (!text_adopt(text, path, bytes, size, error))
        return false;
    *format = format_of(text);
    return read_text_frame(text, *format, frame, error);
}

bool structure_read_frame(const char *path, struct frame *frame, struct error *error)
{
    struct text text;
    enum format format;
    bool ok = read_first_frame(path, &text, &format, frame, error);
    text_close(&text);
    return ok;
}

static bool frame_follows(const struct text *text, enum format format)
{
    if (format == FORMAT_GRO)
        return text->next[strspn(text->next, " \t\r\n")] != '\0';
    return format == FORMAT_PDB && has_atom_record(text->next);
}

static bool add_next_frame(struct text *text, enum format format, struct frame_list *list)
{
    const struct frame previous = list->frames[list->count - 1];
    struct frame frame;
    if (!read_text_frame(text, format, &frame, &list->cause))
        return false;
    if (frame.atom_count != previous.atom_count) {
        text_fail(text, &list->cause, "the frame that ends here has %d atoms, but those before it have %d",
                  frame.atom_count, previous.atom_count);
        frame_clear(&frame);
        return false;
    }
    /* Most programs write one CRYST1 record for all models. */
    if (format == FORMAT_PDB && cell_periodic_axes(&frame.cell) == 0)
        frame.cell = previous.cell;
    if (frame.step == 0)
        frame.step = previous.step + 1;
    TS_APPEND(list->frames, list->count, frame);
    return true;
}

bool structure_read_frames(const char *path, struct frame_list *list, struct error *error)
{
    *list = (struct frame_list){0};
    struct text text;
    enum format format;
    struct frame first;
    bool ok = read_first_frame(path, &text, &format, &first, error);
    if (ok)
        TS_APPEND(list->frames, list->count, first);
    while (ok && !list->broken && frame_follows(&text, format))
        list->broken = !add_next_frame(&text, format, list);
    text_close(&text);
    return ok;
}

void frame_list_clear(struct frame_list *list)
{
    for (int i = 0; i < list->count; i++)
        frame_clear(&list->frames[i]);
    free(list->frames);
    *list = (struct frame_list){0};
}
