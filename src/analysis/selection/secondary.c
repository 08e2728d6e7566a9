/* Secondary structure from the backbone's hydrogen bonds, by the rules of Kabsch and Sander (1983). */
#include "analysis/selection/backbone.h"

#include "analysis/bins.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* The paper's partial charges, 0.42 and 0.20 e, with Coulomb's constant; its weakest bond, in kcal/mol; and a distance
   between alpha carbons beyond which there is none. */
#define BOND_SCALE (0.42 * 0.20 * 332)
#define WEAKEST_BOND (-0.5)
#define BOND_REACH 9.0

/* A bulge skips at most one residue of one strand, and four of the other. */
enum { SHORT_STEP = 2, LONG_STEP = 5 };

/* The two strongest bonds of a residue's NH. */
struct donor {
    int acceptors[2];
    double energies[2];
};

struct bridge {
    int first, second;
    bool parallel;
};

struct assignment {
    const struct backbone *backbone;
    struct donor *donors;
    struct bridge *bridges;
    int bridge_count;
    char *codes;
};

static double inverse_distance(struct dvec3 a, struct dvec3 b)
{
    return 1 / dvec3_length(dvec3_sub(a, b));
}

/* The hydrogen lies 1 Å from the nitrogen, opposite the oxygen of the residue before. */
static void offer_acceptor(struct donor *donor, const struct amino_acid *own, const struct amino_acid *other, int index)
{
    struct dvec3 h = dvec3_add_scaled(own->n, inverse_distance(own[-1].c, own[-1].o), dvec3_sub(own[-1].c, own[-1].o));
    double energy = BOND_SCALE * (inverse_distance(other->o, own->n) + inverse_distance(other->c, h) -
                                  inverse_distance(other->o, h) - inverse_distance(other->c, own->n));
    int weaker = donor->energies[1] > donor->energies[0];
    if (energy < donor->energies[weaker]) {
        donor->energies[weaker] = energy;
        donor->acceptors[weaker] = index;
    }
}

static struct donor *find_bonds(const struct backbone *backbone)
{
    const struct amino_acid *residues = backbone->residues;
    struct donor *donors = TS_NEW(struct donor, backbone->count);
    struct dvec3 *centres = TS_NEW(struct dvec3, backbone->count);
    int *all = TS_NEW(int, backbone->count);
    for (int i = 0; i < backbone->count; i++) {
        centres[i] = residues[i].ca;
        all[i] = i;
        donors[i] = (struct donor){{-1, -1}, {WEAKEST_BOND, WEAKEST_BOND}};
    }
    struct device host = {.threads = 1};
    struct bins bins = {0};
    struct error error;
    TS_REQUIRE(bins_fill(&host, &bins, centres, all, backbone->count, &(struct cell){0}, BOND_REACH, &error));
    for (int i = 0; i < backbone->count; i++) {
        if (residues[i].proline || !backbone_joins(backbone, i - 1, i))
            continue;
        for (struct bin_walk walk = bin_walk_start(&bins, centres[i]); bin_walk_next(&bins, &walk);)
            for (int slot = walk.first; slot < walk.end; slot++) {
                int other = bins.atoms[slot].atom;
                if (other != i && other != i - 1 && dvec3_length(dvec3_sub(centres[other], centres[i])) < BOND_REACH)
                    offer_acceptor(&donors[i], &residues[i], &residues[other], other);
            }
    }
    bins_clear(&host, &bins);
    free(centres);
    free(all);
    return donors;
}

/* From the CO of one residue to the NH of another. */
static bool bonded(const struct assignment *a, int acceptor, int donor)
{
    return a->donors[donor].acceptors[0] == acceptor || a->donors[donor].acceptors[1] == acceptor;
}

static void offer_bridge(struct assignment *a, int one, int other)
{
    int i = int_min(one, other), j = int_max(one, other);
    if (j - i < 3 || !backbone_joins(a->backbone, i - 1, i + 1) || !backbone_joins(a->backbone, j - 1, j + 1))
        return;
    bool parallel = (bonded(a, i - 1, j) && bonded(a, j, i + 1)) || (bonded(a, j - 1, i) && bonded(a, i, j + 1));
    if (parallel || (bonded(a, i, j) && bonded(a, j, i)) || (bonded(a, i - 1, j + 1) && bonded(a, j - 1, i + 1)))
        TS_APPEND(a->bridges, a->bridge_count, (struct bridge){i, j, parallel});
}

static int compare_bridges(const void *one, const void *other)
{
    return ((const struct bridge *)one)->first - ((const struct bridge *)other)->first;
}

/* Each bridge holds a hydrogen bond at one of three places. It may be listed several times. */
static void find_bridges(struct assignment *a)
{
    for (int donor = 0; donor < a->backbone->count; donor++)
        for (int k = 0; k < 2; k++) {
            int acceptor = a->donors[donor].acceptors[k];
            if (acceptor < 0)
                continue;
            offer_bridge(a, acceptor + 1, donor);
            offer_bridge(a, acceptor, donor);
            offer_bridge(a, acceptor + 1, donor - 1);
        }
    if (a->bridges)
        qsort(a->bridges, a->bridge_count, sizeof *a->bridges, compare_bridges);
}

static void mark(struct assignment *a, int first, int last, char code, const char *over)
{
    for (int i = first; i <= last; i++)
        if (strchr(over, a->codes[i]))
            a->codes[i] = code;
}

/* Two bridges of one ladder, with or without a bulge between them, make both strands extended. */
static void join_bridges(struct assignment *a, struct bridge one, struct bridge next)
{
    int along = next.first - one.first, across = (next.second - one.second) * (one.parallel ? 1 : -1);
    int low = int_min(one.second, next.second), high = int_max(one.second, next.second);
    if (one.parallel != next.parallel || along < 1 || across < 0 || across > LONG_STEP ||
        int_min(along, across) > SHORT_STEP || !backbone_joins(a->backbone, one.first, next.first) ||
        !backbone_joins(a->backbone, low, high))
        return;
    mark(a, one.first, next.first, 'E', "CB");
    mark(a, low, high, 'E', "CB");
}

static void mark_strands(struct assignment *a)
{
    for (int i = 0; i < a->bridge_count; i++) {
        struct bridge bridge = a->bridges[i];
        mark(a, bridge.first, bridge.first, 'B', "C");
        mark(a, bridge.second, bridge.second, 'B', "C");
        for (int k = i + 1; k < a->bridge_count && a->bridges[k].first <= bridge.first + LONG_STEP; k++)
            join_bridges(a, bridge, a->bridges[k]);
    }
}

static bool turns(const struct assignment *a, int first, int length)
{
    return backbone_joins(a->backbone, first, first + length) && bonded(a, first, first + length);
}

/* Two turns in a row make a helix, provided that all its residues have one of the codes `over`. */
static void mark_helices(struct assignment *a, int length, char code, const char *over)
{
    for (int i = 1; i < a->backbone->count; i++) {
        bool fits = turns(a, i - 1, length) && turns(a, i, length);
        for (int k = 0; fits && k < length; k++)
            fits = strchr(over, a->codes[i + k]);
        if (fits)
            mark(a, i, i + length - 1, code, over);
    }
}

char *backbone_structure(const struct backbone *backbone)
{
    struct assignment a = {.backbone = backbone, .donors = find_bonds(backbone)};
    a.codes = memset(TS_NEW(char, backbone->count), 'C', backbone->count);
    find_bridges(&a);
    mark_strands(&a);
    mark_helices(&a, 4, 'H', "CBEH");
    mark_helices(&a, 3, 'G', "CG");
    mark_helices(&a, 5, 'I', "CI");
    for (int i = 0; i < backbone->count; i++)
        for (int length = 3; length <= 5; length++)
            if (turns(&a, i, length))
                mark(&a, i + 1, i + length - 1, 'T', "C");
    free(a.donors);
    free(a.bridges);
    return a.codes;
}
