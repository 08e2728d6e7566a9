#include "io/text.h"

#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { CHUNK = 1 << 17, LONGEST_NUMBER = 100, LARGEST_FILE_GIB = 16 };

static bool read_chunks(gzFile file, const char *path, char **bytes, size_t *size, struct error *error)
{
    for (size_t chunks = 0; *size == chunks * CHUNK; chunks++) {
        if (*size >> 30 >= LARGEST_FILE_GIB)
            return error_set(error, "%s holds more than the limit of %d GiB", path, LARGEST_FILE_GIB);
        *bytes = memory_grow(*bytes, chunks, CHUNK);
        *size += gzfread(*bytes + *size, 1, CHUNK, file);
    }
    int status = Z_OK;
    const char *cause = gzerror(file, &status);
    return status == Z_OK ||
           error_set(error, "cannot read %s%s", cause, status == Z_ERRNO ? "" : "; it is damaged, so copy it again");
}

char *file_read(const char *path, size_t *size, struct error *error)
{
    gzFile file = gzopen(path, "rb");
    if (!file) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    char *bytes = NULL;
    *size = 0;
    bool ok = read_chunks(file, path, &bytes, size, error);
    gzclose(file);
    if (!ok || !bytes) {
        free(bytes);
        return NULL;
    }
    bytes[*size] = '\0';
    return bytes;
}

/* Text that was pasted from a web page has no-break spaces. Returns the new size. */
static size_t make_spaces_plain(char *bytes, size_t size)
{
    char *to = strstr(bytes, "\xC2\xA0");
    if (!to)
        return size;
    for (const char *from = to; *from; from++, to++) {
        bool no_break = text_starts_with(from, "\xC2\xA0");
        *to = no_break ? ' ' : *from;
        from += no_break;
    }
    *to = '\0';
    return (size_t)(to - bytes);
}

bool text_adopt(struct text *text, const char *path, char *bytes, size_t size, struct error *error)
{
    *text = (struct text){0};
    if (memchr(bytes, '\0', size)) {
        free(bytes);
        return error_set(error, "%s is not plain text: it is binary or UTF-16. If it is text, save it as UTF-8", path);
    }
    size = make_spaces_plain(bytes, size);
    *text = (struct text){.path = memory_format("%s", path), .bytes = bytes, .next = bytes, .end = bytes + size};
    text->line = text->end;
    if (!strncmp(bytes, "\xEF\xBB\xBF", 3))
        text->next += 3;
    return true;
}

bool text_open(struct text *text, const char *path, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    *text = (struct text){0};
    return bytes && text_adopt(text, path, bytes, size, error);
}

void text_close(struct text *text)
{
    free(text->path);
    free(text->bytes);
    *text = (struct text){0};
}

bool text_next(struct text *text)
{
    if (text->held) {
        text->held = false;
        return text->line != text->end;
    }
    text->line = text->next;
    size_t length = strcspn(text->line, "\r\n");
    text->length = length < INT_MAX ? (int)length : INT_MAX;
    if (text->line == text->end)
        return false;
    char *stop = text->line + length;
    text->next = stop + (stop[0] != '\0') + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    text->line_number++;
    return true;
}

bool text_next_filled(struct text *text)
{
    while (text_next(text))
        if (!text_is_blank(text->line))
            return true;
    return false;
}

void text_hold(struct text *text)
{
    text->held = true;
}

size_t text_remaining(const struct text *text)
{
    return (size_t)(text->end - text->next);
}

bool text_fail(const struct text *text, struct error *error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    if (text->bytes && text->bytes == text->end)
        return error_prefix(error, "%s is empty: ", text->path);
    return error_prefix(error, "%s:%d: ", text->path, text->line_number);
}

static bool is_space(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v';
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

char *text_word(char **cursor)
{
    char *word = *cursor;
    while (is_space(*word))
        word++;
    char *stop = word;
    while (*stop && !is_space(*stop))
        stop++;
    *cursor = stop + (*stop != '\0');
    *stop = '\0';
    return stop > word ? word : NULL;
}

int text_split(char *line, char **words, int capacity)
{
    int count = 0;
    for (char *word = text_word(&line); word; word = text_word(&line), count++)
        if (count < capacity)
            words[count] = word;
    for (int i = count; i < capacity; i++)
        words[i] = NULL;
    return count;
}

void text_cut_comment(char *line, const char *marks)
{
    line[strcspn(line, marks)] = '\0';
}

char *text_trim(char *line)
{
    while (is_space(*line))
        line++;
    for (char *stop = line + strlen(line); stop > line && is_space(stop[-1]);)
        *--stop = '\0';
    return line;
}

bool text_is_blank(const char *line)
{
    while (is_space(*line))
        line++;
    return *line == '\0';
}

bool text_starts_with(const char *line, const char *start)
{
    return !strncmp(line, start, strlen(start));
}

char *text_field(const struct text *text, int first, int width, char *field)
{
    int stop = int_min(first + width, text->length), count = 0;
    while (first < stop && is_space(text->line[first]))
        first++;
    while (first < stop && is_space(text->line[stop - 1]))
        stop--;
    while (first < stop)
        field[count++] = text->line[first++];
    field[count] = '\0';
    return field;
}

bool text_to_int(const char *word, int *value)
{
    const char *digits = word + (*word == '-' || *word == '+'), *at = digits;
    int64_t sum = 0;
    for (; is_digit(*at) && sum <= INT_MAX; at++)
        sum = 10 * sum + (*at - '0');
    if (*at || at == digits || sum > INT_MAX)
        return false;
    *value = (int)(*word == '-' ? -sum : sum);
    return true;
}

bool text_to_real(const char *word, double *value)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const char *at = word + (*word == '-' || *word == '+');
    uint64_t mantissa = 0;
    int digits = 0, decimals = 0, exponent = 0;
    for (bool point = false; is_digit(*at) || (*at == '.' && !point); at++) {
        if (*at != '.') {
            mantissa = 10 * mantissa + (uint64_t)(*at - '0');
            digits++;
            decimals += point;
        }
        point |= *at == '.';
    }
    if (digits == 0 || digits > LONGEST_NUMBER || (*at && !(strchr("eEdD", *at) && text_to_int(at + 1, &exponent))))
        return false;
    /* With an exact mantissa and an exact power of ten, one operation rounds correctly (Clinger 1990). Files hold
       millions of such numbers, and strtod takes several times as long. */
    int64_t power = (int64_t)exponent - decimals;
    if (digits <= 15 && llabs(power) < TS_COUNT(powers)) {
        double size = power < 0 ? (double)mantissa / powers[-power] : (double)mantissa * powers[power];
        *value = *word == '-' ? -size : size;
        return true;
    }
    char plain[LONGEST_NUMBER + 20];
    snprintf(plain, sizeof plain, "%.*se%d", (int)(at - word), word, exponent);
    *value = strtod(plain, NULL);
    return isfinite(*value);
}

static bool fail_number(const struct text *text, const char *word, const char *what, const char *kind,
                        struct error *error)
{
    if (!word || !*word)
        return text_fail(text, error, "%s is missing", what);
    return text_fail(text, error, "%s is \"%.60s\", but must be %s", what, word, kind);
}

bool text_int(const struct text *text, const char *word, const char *what, int *value, struct error *error)
{
    return (word && text_to_int(word, value)) || fail_number(text, word, what, "a whole number below 2^31", error);
}

bool text_real(const struct text *text, const char *word, const char *what, double *value, struct error *error)
{
    return (word && text_to_real(word, value)) || fail_number(text, word, what, "a number such as -1.5 or 2e-3", error);
}
