#include "io/structure/psf.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/structure/atom_names.h"
#include "io/structure/fortran_numbers.h"
#include "io/structure/terms.h"
#include "model/elements.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const term_sections[PSF_TERMS] = {"NBOND", "NTHETA", "NPHI", "NIMPHI", "NCRTERM"};

struct reader {
    struct text *text;
    struct psf *psf;
    struct error *error;
    bool for_physics;
    int width; /* Of a column of atom numbers. */
};

/* The line "12 !NBOND: bonds". */
struct section {
    const char *name;
    int count, line_number;
    int *numbers; /* Those that follow, once they are read. */
    int number_count;
};

/* False, with the line held back, at the next section or the end of the file. */
static bool next_in_section(struct text *text)
{
    if (text_next_filled(text) && !strchr(text->line, '!'))
        return true;
    text_hold(text);
    return false;
}

static bool parse_header(struct reader *reader, struct section *section)
{
    char *cursor = reader->text->line, *name = strchr(cursor, '!');
    if (!name)
        return text_fail(reader->text, reader->error, "expected a section such as \"12 !NBOND\", but found \"%.60s\"",
                         text_trim(cursor));
    *name++ = '\0';
    name = text_trim(name);
    text_cut_comment(name, ": \t");
    *section = (struct section){.name = name, .line_number = reader->text->line_number};
    return text_int(reader->text, text_word(&cursor), "the section's count", &section->count, reader->error) &&
           (section->count >= 0 || text_fail(reader->text, reader->error, "the section's count is negative"));
}

static bool fail_count(const struct reader *reader, const struct section *section, const char *what, int found,
                       int64_t expected)
{
    return error_set(reader->error, "%s:%d: !%s calls for %lld %s, but has %d; the file is cut off or edited",
                     reader->text->path, section->line_number, section->name, (long long)expected, what, found);
}

static bool is_decimal(const char *word)
{
    double value = 0;
    return word && strchr(word, '.') && text_to_real(word, &value);
}

/* number, segment, residue id, residue name, name, type, charge, mass */
static bool parse_atom(struct reader *reader, struct residue_counter *counter)
{
    const double heaviest_lone_pair = 0.05, lightest_atom = 1;
    struct text *text = reader->text;
    struct topology *topology = &reader->psf->topology;
    char *words[8];
    int count = text_split(text->line, words, TS_COUNT(words)), number = 0;
    bool no_segment = is_decimal(words[5]) && is_decimal(words[6]);
    if (count < 8 - no_segment)
        return text_fail(text, reader->error,
                         "an atom needs number, segment, residue id, residue name, name, type, "
                         "charge and mass, but this line has %d fields",
                         count);
    /* Numbers past 99999 may have overflowed their columns. */
    if (topology->atom_count < 99999 && (!text_to_int(words[0], &number) || number != topology->atom_count + 1))
        return text_fail(text, reader->error, "atom %d is numbered %.20s; atoms must be numbered in order from 1",
                         topology->atom_count + 1, words[0]);
    char **rest = words + 2 - no_segment;
    struct atom_names names = {rest[2], rest[3], rest[1], no_segment ? "" : words[1], rest[0]};
    if (!atom_names_append(text, &names, counter, topology, reader->error))
        return false;
    struct atom *atom = &topology->atoms[topology->atom_count - 1];
    if (!text_real(text, rest[4], "the charge", &atom->charge, reader->error) ||
        !text_real(text, rest[5], "the mass", &atom->mass, reader->error))
        return false;
    if (atom->mass < 0)
        return text_fail(text, reader->error, "the mass %g is negative", atom->mass);
    if (atom->mass <= heaviest_lone_pair)
        atom->mass = 0;
    else if (atom->mass < lightest_atom && reader->for_physics)
        return text_fail(text, reader->error,
                         "the mass %g marks a Drude particle; polarisable force fields are not "
                         "supported",
                         atom->mass);
    return true;
}

static bool parse_atoms(struct reader *reader)
{
    struct text *text = reader->text;
    char *cursor = text_next_filled(text) ? text->line : text->end, *word = text_word(&cursor);
    if (!word || strcasecmp(word, "PSF") != 0)
        return text_fail(text, reader->error, "this is not a psf file, which starts with the word PSF");
    reader->width = strstr(cursor, "EXT") ? 10 : 8;
    reader->psf->promises_cmaps = strstr(cursor, "CMAP");
    /* Writers often miscount the title lines. */
    while (!strcasestr(text->line, "!NATOM"))
        if (!text_next(text))
            return text_fail(text, reader->error, "the file ends before its !NATOM section");
    struct section section = {0};
    struct residue_counter counter = {0};
    if (!parse_header(reader, &section))
        return false;
    while (next_in_section(text))
        if (!parse_atom(reader, &counter))
            return false;
    int found = reader->psf->topology.atom_count;
    if (found != section.count)
        return fail_count(reader, &section, "atoms", found, section.count);
    return found > 0 || text_fail(text, reader->error, "the file has no atoms");
}

/* Reads the section's remaining numbers. The first `atom_entries` must be atoms, and become indices. */
static bool read_numbers(struct reader *reader, struct section *section, int64_t atom_entries)
{
    int atoms = reader->psf->topology.atom_count;
    while (next_in_section(reader->text)) {
        int checked = section->number_count;
        if (!fortran_append_ints(reader->text, reader->width, "an atom number", &section->numbers,
                                 &section->number_count, reader->error))
            return false;
        for (; checked < section->number_count && checked < atom_entries; checked++) {
            if (section->numbers[checked] < 1 || section->numbers[checked] > atoms)
                return text_fail(reader->text, reader->error, "there is no atom %d; the file has atoms 1 to %d",
                                 section->numbers[checked], atoms);
            section->numbers[checked]--;
        }
    }
    return true;
}

static bool parse_terms(struct reader *reader, struct section *section, struct psf_rows *rows)
{
    int64_t expected = (int64_t)section->count * rows->width;
    if (rows->present)
        return text_fail(reader->text, reader->error, "the section !%s appears twice", section->name);
    if (!read_numbers(reader, section, expected))
        return false;
    if (section->number_count != expected)
        return fail_count(reader, section, "atom numbers", section->number_count, expected);
    /* The two torsions of a correction map share atoms, so rows are checked four atoms at a time. */
    int group = int_min(rows->width, 4);
    for (int first = 0; first < expected; first += group)
        if (terms_repeat_an_atom(section->numbers + first, group))
            return error_set(reader->error, "%s:%d: term %d of !%s names an atom twice", reader->text->path,
                             section->line_number, first / rows->width + 1, section->name);
    *rows = (struct psf_rows){section->numbers, section->count, rows->width, true};
    section->numbers = NULL;
    return true;
}

/* The partners of all atoms, then for each atom how many of these belong to it and to the atoms before it. */
static bool parse_exclusions(struct reader *reader, struct section *section)
{
    struct topology *topology = &reader->psf->topology;
    int64_t expected = (int64_t)section->count + topology->atom_count;
    if (!read_numbers(reader, section, section->count))
        return false;
    if (section->count == 0)
        return true;
    if (section->number_count != expected)
        return fail_count(reader, section, "numbers", section->number_count, expected);
    int entry = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        for (; entry < int_min(section->numbers[section->count + atom], section->count); entry++)
            TS_APPEND(topology->exclusions, topology->exclusion_count,
                      (struct exclusion){{atom, section->numbers[entry]}});
    return entry == section->count ||
           fail_count(reader, section, "exclusions that belong to an atom", entry, section->count);
}

/* "hosts, place in the atom list, F, distance, angle or scale, torsion". Until the list is read, `site` is the place
   and hosts[0] the count of hosts. */
static bool parse_lone_pair(struct reader *reader, struct virtual_site *site)
{
    struct text *text = reader->text;
    char *words[6];
    double *p = site->p;
    text_split(text->line, words, TS_COUNT(words));
    if (!text_int(text, words[0], "the lone pair's host count", &site->hosts[0], reader->error) ||
        !text_int(text, words[1], "the lone pair's place in the list", &site->site, reader->error) ||
        !text_real(text, words[3], "the lone pair's distance", &p[0], reader->error) ||
        !text_real(text, words[4], "the lone pair's angle", &p[1], reader->error) ||
        !text_real(text, words[5], "the lone pair's torsion", &p[2], reader->error))
        return false;
    if (strcasecmp(words[2], "F") != 0 || !(site->hosts[0] == 2 || (site->hosts[0] == 3 && p[0] != 0)))
        return text_fail(text, reader->error,
                         "only colinear, relative and bisector lone pairs without mass weighting "
                         "are supported");
    if (site->hosts[0] == 2)
        *site = (struct virtual_site){site->site, {2}, SITE_ALONG, {-p[0], 0, -p[1]}};
    else
        *site = (struct virtual_site){site->site,
                                      {3},
                                      p[0] < 0 ? SITE_BISECTOR : SITE_RELATIVE,
                                      {fabs(p[0]), p[1] * RADIANS_PER_DEGREE, p[2] * RADIANS_PER_DEGREE}};
    return true;
}

static bool link_lone_pairs(struct reader *reader, const struct section *section)
{
    struct topology *topology = &reader->psf->topology;
    bool *is_site = TS_NEW(bool, topology->atom_count), ok = true;
    for (int i = 0; ok && i < topology->site_count; i++) {
        struct virtual_site *site = &topology->sites[i];
        int hosts = site->hosts[0];
        if (site->site < 1 || site->site > section->number_count - hosts) {
            ok = fail_count(reader, section, "atom numbers", section->number_count, (int64_t)site->site + hosts);
            break;
        }
        const int *atoms = section->numbers + site->site - 1;
        site->site = atoms[0];
        ok = !is_site[site->site] && topology->atoms[site->site].mass == 0 && !terms_repeat_an_atom(atoms, hosts + 1);
        is_site[site->site] = true;
        for (int host = 0; host < 3; host++) {
            site->hosts[host] = atoms[int_min(host + 1, hosts)];
            ok &= topology->atoms[site->hosts[host]].mass > 0;
        }
        if (!ok)
            error_set(reader->error,
                      "%s:%d: the lone pair %s must be listed once, have no mass, and have distinct hosts "
                      "with mass",
                      reader->text->path, section->line_number + i + 1, topology_label(topology, site->site).text);
    }
    free(is_site);
    return ok;
}

static bool parse_lone_pairs(struct reader *reader, struct section *section)
{
    struct topology *topology = &reader->psf->topology;
    if (topology->site_count > 0)
        return text_fail(reader->text, reader->error, "the section !%s appears twice", section->name);
    while (topology->site_count < section->count) {
        struct virtual_site site = {0};
        if (!next_in_section(reader->text))
            return fail_count(reader, section, "lone pairs", topology->site_count, section->count);
        if (!parse_lone_pair(reader, &site))
            return false;
        TS_APPEND(topology->sites, topology->site_count, site);
    }
    return read_numbers(reader, section, INT32_MAX) && link_lone_pairs(reader, section);
}

static bool parse_section(struct reader *reader, struct section *section)
{
    static const char *const without_physics[] = {"NDON", "NACC", "NGRP", "MOLNT"};
    for (int term = 0; term < PSF_TERMS; term++)
        if (!strcasecmp(section->name, term_sections[term]))
            return parse_terms(reader, section, &reader->psf->terms[term]);
    if (!strcasecmp(section->name, "NNB"))
        return parse_exclusions(reader, section);
    if (!strcasecmp(section->name, "NUMLP"))
        return parse_lone_pairs(reader, section);
    bool harmless = section->count == 0;
    for (int i = 0; i < TS_COUNT(without_physics); i++)
        harmless |= !strcasecmp(section->name, without_physics[i]);
    if (!harmless)
        return text_fail(reader->text, reader->error,
                         "the section !%.40s is not supported; if it holds no part of the force field, delete it",
                         section->name);
    while (next_in_section(reader->text))
        continue;
    return true;
}

bool psf_parse(struct text *text, bool for_physics, struct psf *psf, struct error *error)
{
    *psf = (struct psf){.terms = {{.width = 2}, {.width = 3}, {.width = 4}, {.width = 4}, {.width = 8}}};
    struct reader reader = {text, psf, error, for_physics, 0};
    const struct psf_rows *bonds = &psf->terms[PSF_BONDS];
    bool ok = parse_atoms(&reader);
    while (ok && (for_physics || !bonds->present) && text_next_filled(text)) {
        struct section section = {.name = ""};
        ok = parse_header(&reader, &section) && parse_section(&reader, &section);
        free(section.numbers);
    }
    for (int term = 0; ok && for_physics && term < PSF_CMAPS; term++)
        if (!psf->terms[term].present)
            ok = error_set(error, "%s has no !%s section; the file is cut off or edited", text->path,
                           term_sections[term]);
    if (!ok)
        return false;
    for (int i = 0; i < bonds->count; i++)
        TS_APPEND(psf->topology.bonds, psf->topology.bond_count,
                  (struct bond){.atoms = {bonds->atoms[2 * i], bonds->atoms[2 * i + 1]}});
    elements_assign(&psf->topology);
    return true;
}

void psf_clear(struct psf *psf)
{
    topology_clear(&psf->topology);
    for (int term = 0; term < PSF_TERMS; term++)
        free(psf->terms[term].atoms);
    *psf = (struct psf){0};
}
