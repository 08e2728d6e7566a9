/* The line reader of every text format. Files may be gzipped, start with a byte-order mark, and end their lines in
   any system's way. No-break spaces read as blanks. */
#pragma once

#include "base/error.h"

/* A whole file in memory. Lines and words stay valid until text_close, and the caller may change their characters. */
struct text {
    char *path;
    char *line; /* The current line, without its line end. */
    int length; /* Of the line, as it was read. */
    int line_number;
    char *bytes, *next, *end;
    bool held;
};

/* Reads and unzips any file, binary too. A zero byte follows the `size` bytes. Release with free(). */
char *file_read(const char *path, size_t *size, struct error *error);

/* After a failure there is nothing to close. */
bool text_open(struct text *text, const char *path, struct error *error);

/* The same for what file_read returned. It takes the bytes over, also when it fails. */
bool text_adopt(struct text *text, const char *path, char *bytes, size_t size, struct error *error);
void text_close(struct text *text);

/* Both are false at the end of the file, where the line is empty. The second skips blank lines. */
bool text_next(struct text *text);
bool text_next_filled(struct text *text);

/* Makes the next text_next stay on the current line. */
void text_hold(struct text *text);

/* The bytes after the current line. Check a header's counts against this before allocating for them. */
size_t text_remaining(const struct text *text);

/* Sets "path:line: message" and returns false. */
bool text_fail(const struct text *text, struct error *error, const char *format, ...) TS_PRINTF(3, 4);

/* Cuts off the next word, parted by blanks or tabs, and moves the cursor past it. NULL if there is none. */
char *text_word(char **cursor);

/* Cuts a line into words. Returns how many it has, but stores only `capacity`; the places left over become NULL. */
int text_split(char *line, char **words, int capacity);

/* Ends the line at the first of these characters. */
void text_cut_comment(char *line, const char *marks);

/* Cuts blanks and tabs from both ends. */
char *text_trim(char *line);
bool text_is_blank(const char *line);
bool text_starts_with(const char *line, const char *start);

/* Copies columns [first, first + width) of the current line, trimmed, to `field`, which holds width + 1 bytes. */
char *text_field(const struct text *text, int first, int width, char *field);

/* False unless the whole word is a finite decimal number in range. Reals may have Fortran's D exponent. */
bool text_to_int(const char *word, int *value);
bool text_to_real(const char *word, double *value);

/* The same with a message, in which `what` names the value: "the charge". A NULL word is reported as missing. */
bool text_int(const struct text *text, const char *word, const char *what, int *value, struct error *error);
bool text_real(const struct text *text, const char *word, const char *what, double *value, struct error *error);
