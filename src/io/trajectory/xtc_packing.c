#include "io/trajectory/xtc_packing.h"

#include "base/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide_uint;

enum { LOWEST_LEVEL = 9, HIGHEST_LEVEL = 72, WIDEST_JOINED_SIDE = 0xffffff, CHANGE_BITS = 5 };
enum { MAX_NEAR = 8, TRIAL_ATOMS = 96, TUNING_ATOMS = 768, TUNING_REACH = 2, WORST_BYTES_AN_ATOM = 13 };

/* The range of three numbers, and the bits that they take together. */
struct box {
    uint32_t side[3];
    int bits;
    bool separate; /* Each number has bits of its own. */
};

static int bit_length(wide_uint value)
{
    int length = 0;
    for (; value; value >>= 1)
        length++;
    return length;
}

static struct box bounding_box(const struct xtc_packing *packing)
{
    struct box box = {0};
    wide_uint volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        box.side[axis] = (uint32_t)packing->high[axis] - (uint32_t)packing->low[axis] + 1;
        box.separate = box.separate || box.side[axis] > WIDEST_JOINED_SIDE;
        box.bits += bit_length(box.side[axis]);
        volume *= box.side[axis];
    }
    if (!box.separate)
        box.bits = bit_length(volume);
    return box;
}

/* A level's cube has the side floor(2^(level / 3)), except that the format fixes three of them otherwise. */
static void level_cubes(struct box cubes[HIGHEST_LEVEL + 1])
{
    static const double roots[] = {1, 1.2599210498948732, 1.5874010519681994};
    for (int level = 0; level <= HIGHEST_LEVEL; level++) {
        uint32_t side = (uint32_t)(roots[level % 3] * (1 << level / 3));
        side = level == 37 ? 5060 : level == 57 || level == 69 ? side - 1 : side;
        cubes[level] = (struct box){{side, side, side}, level, false};
    }
}

/* The stream starts with the high bit of each byte. */
struct bit_stream {
    unsigned char *data;
    size_t position;
};

/* From 0 to 56 bits. */
TS_INLINE uint64_t take_bits(const unsigned char *data, size_t *position, int count)
{
    uint64_t window;
    memcpy(&window, data + *position / 8, sizeof window);
    window = be64toh(window) << *position % 8;
    *position += count;
    return window >> 1 >> (63 - count);
}

/* A joined number is stored from its lowest byte up, and only the last may be short. From 1 to 56 bits. */
TS_INLINE uint64_t take_number(const unsigned char *data, size_t *position, int count)
{
    int whole = (count - 1) / 8 * 8, last = count - whole;
    uint64_t bits = take_bits(data, position, count);
    return __builtin_bswap64(bits >> last) >> 1 >> (63 - whole) | (bits & ((1U << last) - 1)) << whole;
}

static void take_long_triple(const unsigned char *data, size_t *position, const struct box *box, uint32_t triple[3])
{
    if (box->separate) {
        for (int axis = 0; axis < 3; axis++)
            triple[axis] = (uint32_t)take_bits(data, position, bit_length(box->side[axis]));
        return;
    }
    wide_uint number = take_number(data, position, 56);
    number |= (wide_uint)take_number(data, position, box->bits - 56) << 56;
    for (int axis = 2; axis >= 0; number /= box->side[axis--])
        triple[axis] = (uint32_t)(number % box->side[axis]);
}

TS_INLINE void take_triple(const unsigned char *data, size_t *position, const struct box *box, uint32_t triple[3])
{
    if (box->separate || box->bits > 56) {
        take_long_triple(data, position, box, triple);
        return;
    }
    uint64_t number = take_number(data, position, box->bits);
    /* A 32-bit division is several times as fast on older processors. */
    uint64_t rest = number >> 32 ? number / box->side[2] : (uint32_t)number / box->side[2];
    triple[2] = (uint32_t)(number - rest * box->side[2]);
    triple[0] = rest >> 32 ? (uint32_t)(rest / box->side[1]) : (uint32_t)rest / box->side[1];
    triple[1] = (uint32_t)rest - triple[0] * box->side[1];
}

TS_INLINE struct dvec3 scaled_point(const uint32_t point[3], double scale)
{
    return dvec3_make((int32_t)point[0] * scale, (int32_t)point[1] * scale, (int32_t)point[2] * scale);
}

bool xtc_unpack(const unsigned char *data, const struct xtc_packing *packing, double scale, struct dvec3 *positions,
                int count)
{
    struct box bounds = bounding_box(packing), cubes[HIGHEST_LEVEL + 1];
    level_cubes(cubes);
    if (!bounds.side[0] || !bounds.side[1] || !bounds.side[2])
        return false;
    size_t position = 0;
    int64_t level = packing->level;
    for (int atom = 0, near = 0; atom < count; atom += 1 + near) {
        uint32_t point[3], step[3]; /* Unsigned, so that damaged data cannot overflow. */
        take_triple(data, &position, &bounds, point);
        for (int axis = 0; axis < 3; axis++)
            point[axis] += (uint32_t)packing->low[axis];
        int level_change = 0;
        if (take_bits(data, &position, 1)) {
            int code = (int)take_bits(data, &position, CHANGE_BITS);
            near = code / 3;
            level_change = code % 3 - 1;
        }
        if (near >= count - atom || (near > 0 && (level < LOWEST_LEVEL || level > HIGHEST_LEVEL)))
            return false;
        positions[atom + (near > 0)] = scaled_point(point, scale);
        for (int i = 0; i < near; i++) {
            take_triple(data, &position, &cubes[level], step);
            for (int axis = 0; axis < 3; axis++)
                point[axis] += step[axis] - cubes[level].side[0] / 2;
            positions[atom + i + (i > 0)] = scaled_point(point, scale);
        }
        level += level_change;
        if (position > 8 * packing->bytes)
            return false;
    }
    return true;
}

/* From 1 to 56 bits, into bytes that are still zero. */
static void put_bits(struct bit_stream *stream, uint64_t value, int count)
{
    unsigned char *first = stream->data + stream->position / 8;
    uint64_t window = htobe64((uint64_t)*first << 56 | value << (64 - count - stream->position % 8));
    memcpy(first, &window, sizeof window);
    stream->position += count;
}

/* Stores point - origin + shift. */
static void put_triple(struct bit_stream *stream, const struct box *box, const int32_t *point, const int32_t *origin,
                       uint32_t shift)
{
    wide_uint number = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t digit = (uint32_t)point[axis] - (uint32_t)origin[axis] + shift;
        number = number * box->side[axis] + digit;
        if (box->separate)
            put_bits(stream, digit, bit_length(box->side[axis]));
    }
    for (int left = box->bits; !box->separate && left > 0; left -= 8, number >>= 8)
        put_bits(stream, (uint8_t)number, int_min(left, 8));
}

struct packer {
    const int32_t *points;
    int count;
    struct box bounds, cubes[HIGHEST_LEVEL + 1];
};

/* The atom at place `link` of the chain of a group with near atoms: the anchor, the atom before it, and those after. */
static const int32_t *chain_point(const struct packer *packer, int group, int link)
{
    return packer->points + 3 * (size_t)(group + (link < 2 ? 1 - link : link));
}

static int count_near(const struct packer *packer, int group, int level)
{
    uint32_t side = packer->cubes[level].side[0];
    int near = 0;
    for (; near < MAX_NEAR && group + near + 1 < packer->count; near++) {
        const int32_t *from = chain_point(packer, group, near), *to = chain_point(packer, group, near + 1);
        bool fits = true;
        for (int axis = 0; axis < 3; axis++)
            fits &= (uint32_t)to[axis] - (uint32_t)from[axis] + side / 2 < side;
        if (!fits)
            break;
    }
    return near;
}

static double bits_an_atom(const struct packer *packer, int first, int level)
{
    int bits = 0, atom = first;
    for (int previous = -1; atom < int_min(first + TRIAL_ATOMS, packer->count); atom += 1 + previous) {
        int near = count_near(packer, atom, level);
        bits += packer->bounds.bits + 1 + (near != previous ? CHANGE_BITS : 0) + near * level;
        previous = near;
    }
    return (double)bits / (atom - first);
}

/* The level, within `reach` of the given one, that packs the next atoms most tightly. */
static int best_level(const struct packer *packer, int first, int level, int reach)
{
    int best = level, highest = int_min(level + reach, HIGHEST_LEVEL - 8); /* Other readers look 8 levels up. */
    double least = bits_an_atom(packer, first, level);
    for (int trial = int_max(level - reach, LOWEST_LEVEL); trial <= highest; trial++) {
        double bits = bits_an_atom(packer, first, trial);
        if (bits < least) {
            least = bits;
            best = trial;
        }
    }
    return best;
}

static void find_bounds(const int32_t *points, int count, struct xtc_packing *packing)
{
    for (int axis = 0; axis < 3; axis++)
        packing->low[axis] = packing->high[axis] = points[axis];
    for (const int32_t *point = points; point < points + 3 * (size_t)count; point += 3)
        for (int axis = 0; axis < 3; axis++) {
            packing->low[axis] = int_min(packing->low[axis], point[axis]);
            packing->high[axis] = int_max(packing->high[axis], point[axis]);
        }
}

unsigned char *xtc_pack(const int32_t *points, int count, struct xtc_packing *packing)
{
    find_bounds(points, count, packing);
    struct packer packer = {.points = points, .count = count, .bounds = bounding_box(packing)};
    level_cubes(packer.cubes);
    struct bit_stream stream = {memory_allocate((size_t)count * WORST_BYTES_AN_ATOM + XTC_PADDING, 1), 0};
    int level = packing->level = best_level(&packer, 0, LOWEST_LEVEL, HIGHEST_LEVEL), target = level, tuned_at = 0;
    for (int atom = 0, previous = -1; atom < count; atom += 1 + previous) {
        if (atom >= tuned_at + TUNING_ATOMS) {
            /* No near atom at all means another kind of matter, whose level may lie anywhere. */
            bool lost = bits_an_atom(&packer, atom, level) > packer.bounds.bits;
            target = best_level(&packer, atom, level, lost ? HIGHEST_LEVEL : TUNING_REACH);
            tuned_at = atom;
        }
        int near = count_near(&packer, atom, level), level_change = int_clamp(target - level, -1, 1);
        put_triple(&stream, &packer.bounds, chain_point(&packer, atom, near == 0), packing->low, 0);
        if (near != previous || level_change)
            put_bits(&stream, 1 << CHANGE_BITS | (3 * near + level_change + 1), 1 + CHANGE_BITS);
        else
            put_bits(&stream, 0, 1);
        for (int link = 0; link < near; link++)
            put_triple(&stream, &packer.cubes[level], chain_point(&packer, atom, link + 1),
                       chain_point(&packer, atom, link), packer.cubes[level].side[0] / 2);
        level += level_change;
        previous = near;
    }
    packing->bytes = (stream.position + 7) / 8;
    return stream.data;
}
