#include "io/report/report.h"

#include "io/report/page.h"
#include "io/report/sections.h"

#include <stdlib.h>
#include <string.h>

static bool write_facts(FILE *page, const struct h5md_contents *contents, struct error *error)
{
    fputs("<dl>\n", page);
    if (contents->creator)
        page_fact(page, "Written by", "%s %s", contents->creator,
                  contents->creator_version ? contents->creator_version : "");
    if (contents->atom_count)
        page_fact(page, "Atoms in the file", "%d", contents->atom_count);
    if (contents->has_seed)
        page_fact(page, "Seed", "%llu", (unsigned long long)contents->seed);
    double latest = -INFINITY;
    for (const struct stored_series *series = contents->series; series < contents->series + contents->series_count;
         series++) {
        double *time = series->rows ? h5md_contents_times(contents, series, sample_rows(series, 1), error) : NULL;
        if (series->rows && !time)
            return false;
        latest = time ? fmax(latest, *time) : latest;
        free(time);
    }
    if (isfinite(latest))
        page_fact(page, "Time reached", "%.8g ps", latest);
    fputs("</dl>\n", page);
    if (!isfinite(latest))
        page_element(page, "p", "The file holds no energies and no analyses so far.");
    return true;
}

static bool write_section(FILE *page, const struct h5md_contents *contents, enum h5md_section section,
                          const char *heading, struct error *error)
{
    int drawn = 0;
    for (int i = 0; i < contents->series_count; i++) {
        const struct stored_series *series = &contents->series[i];
        if (series->section != section || series->rows == 0)
            continue;
        if (drawn++ == 0)
            fprintf(page, "<h2>%s</h2>\n<section>\n", heading);
        bool is_energies = section == H5MD_THERMO && !strcmp(series->name, "energies");
        bool is_speed = section == H5MD_THERMO && !strcmp(series->name, "speed");
        if (!(is_energies ? report_energies : is_speed ? report_speed : report_series)(page, contents, series, error))
            return false;
    }
    fputs(drawn ? "</section>\n" : "", page);
    return true;
}

bool report_write(FILE *page, const struct h5md_contents *contents, const char *title, struct error *error)
{
    if (!page_begin(page, title, error) || !write_facts(page, contents, error) ||
        !write_section(page, contents, H5MD_THERMO, "Simulation", error) ||
        !write_section(page, contents, H5MD_ANALYSIS, "Analyses", error))
        return false;
    if (contents->deck) {
        page_element(page, "h2", "Deck");
        page_element(page, "pre", contents->deck);
    }
    page_end(page);
    return true;
}
