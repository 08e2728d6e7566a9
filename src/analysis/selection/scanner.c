/* What a word is depends on where it stands: Na+ is a name after `resname` and a sum elsewhere. So the parser asks for
   what it expects, and there is no separate pass over tokens. */
#include "analysis/selection/context.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

char scanner_peek(struct selection_context *context)
{
    context->at += strspn(context->at, BLANKS);
    return *context->at;
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

struct word scanner_identifier(struct selection_context *context)
{
    scanner_peek(context);
    struct word word = {.start = context->at};
    while (is_word_character(word.start[word.length]))
        word.length++;
    return word;
}

bool word_is(struct word word, const char *text)
{
    return strncmp(word.start, text, word.length) == 0 && text[word.length] == '\0';
}

bool scan_symbol(struct selection_context *context, const char *symbol)
{
    scanner_peek(context);
    size_t length = strlen(symbol);
    bool found = strncmp(context->at, symbol, length) == 0;
    context->at += found ? length : 0;
    return found;
}

bool scan_keyword(struct selection_context *context, const char *keyword)
{
    return word_is(scanner_identifier(context), keyword) && scan_symbol(context, keyword);
}

bool scan_number(struct selection_context *context, double *number)
{
    char first = scanner_peek(context), *end = NULL;
    const char *digits = context->at + (first == '-' || first == '+');
    if (!isdigit((unsigned char)digits[*digits == '.']))
        return false;
    *number = strtod(context->at, &end);
    if (is_word_character(*end) || *end == '.' || !isfinite(*number))
        return false;
    context->at = end;
    return true;
}

bool scan_value(struct selection_context *context, struct word *value)
{
    char first = scanner_peek(context);
    if (first == '"' || first == '\'') {
        const char *end = strchr(context->at + 1, first);
        if (!end)
            return error_set(context->error, "the quote %c is not closed", first);
        *value = (struct word){context->at + 1, (int)(end - context->at - 1), first};
        context->at = end + 1;
        return true;
    }
    *value = (struct word){context->at, (int)strcspn(context->at, BLANKS "()&|<>=!,;\""), 0};
    context->at += value->length;
    return value->length > 0 || scanner_expected(context, "a name (names are parted by blanks)");
}

bool scanner_at_list_end(struct selection_context *context)
{
    struct word word = scanner_identifier(context);
    return strchr(")&|", *context->at) || word_is(word, "and") || word_is(word, "or");
}

bool scanner_expected(struct selection_context *context, const char *what)
{
    if (!scanner_peek(context))
        return error_set(context->error, "expected %s at its end", what);
    return error_set(context->error, "expected %s at `%.24s`", what, context->at);
}
