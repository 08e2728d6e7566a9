#include "deck/dispatch.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "deck/commands.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

static bool read_back(struct session *session, const struct keyword *keyword, struct error *error)
{
    const struct entry *entry = entries_find(&session->entries, keyword);
    char *text = NULL;
    if (session->started && keyword == keyword_named("firstTimestep") && !session->step_changed) {
        text = memory_format("%lld", (long long)run_step(session->run));
    } else if (entry) {
        text = memory_format("%s", entry->text);
    } else if (!keyword->required && (!keyword->implied || (session->started && keyword->implied[0]))) {
        struct request defaults = value_defaults();
        text = value_format(keyword, session->started ? &session->request : &defaults);
    }
    bool has_value = text && text[0];
    if (has_value)
        Tcl_SetObjResult(session->interpreter, Tcl_NewStringObj(text, -1));
    free(text);
    return has_value || error_set(error, "it has no value; give one after the keyword");
}

static bool check_change(const struct session *session, const struct keyword *keyword, const struct value *value,
                         struct error *error)
{
    if (keyword->change == CHANGE_NEVER)
        return error_set(error,
                         "it cannot change after the startup; set it once, before the first `run` or `minimize`");
    bool allowed = keyword->change == CHANGE_BETWEEN_RUNS || !value->whole;
    for (int i = 0; i < session->started_on_count; i++)
        allowed |= session->started_on[i] == keyword;
    if (!allowed)
        return error_set(
            error,
            "it can be turned on later only if it was on at the startup; turn it on, call `startup`, and turn it off");
    return entries_switch_off(&session->entries, keyword) || value_check_range(keyword, value, error);
}

static bool assign(struct session *session, const struct keyword *keyword, const char *name, const char *text,
                   struct error *error)
{
    struct value value;
    if (session->started &&
        !(value_parse(keyword, text, &value, error) && check_change(session, keyword, &value, error)))
        return false;
    char *place = session_place(session);
    bool ok = entries_set(&session->entries, keyword, name, text, place, session->started, error);
    free(place);
    if (ok && session->started) {
        printf("TCL: Setting parameter %s to %s\n", name, text);
        const struct keyword *off = entries_switch_off(&session->entries, keyword);
        if (off)
            printf("Warning: %s has no effect while %s is off\n", name, off->name);
        session->changed = true;
        session->step_changed |= keyword == keyword_named("firstTimestep");
    }
    return ok;
}

static void explain_unknown(const char *name, struct error *error)
{
    for (const char *letter = name; *letter; letter++)
        if ((unsigned char)*letter > '~' || *letter < ' ') {
            error_set(error, "no keyword has such characters; type the line again, with ordinary blanks and hyphens");
            return;
        }
    struct spelling spelling = {.typed = name};
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));) {
        if (!strchr(keyword->name, '*'))
            spelling_offer(&spelling, keyword->name);
        if (keyword->alias)
            spelling_offer(&spelling, keyword->alias);
    }
    for (const struct deck_command *command = deck_commands; command->name; command++)
        spelling_offer(&spelling, command->name);
    error_set(error, "no such keyword or command; ");
    if (spelling.best)
        error_append(error, "did you mean `%s`?", spelling.best);
    else
        error_append(error, "keywords.md lists them, and a comment starts with #");
}

/* Procedures of Tcl's own library are loaded when first called. */
static bool load_procedure(Tcl_Interp *interpreter, Tcl_Obj *name)
{
    Tcl_CmdInfo unused;
    if (!Tcl_GetCommandInfo(interpreter, "::auto_load", &unused))
        return false;
    Tcl_Obj *words[] = {Tcl_NewStringObj("::auto_load", -1), name};
    int loaded = 0;
    if (Tcl_EvalObjEx(interpreter, Tcl_NewListObj(TS_COUNT(words), words), 0) == TCL_OK)
        Tcl_GetBooleanFromObj(NULL, Tcl_GetObjResult(interpreter), &loaded);
    Tcl_ResetResult(interpreter);
    return loaded;
}

/* `words` are a name and any value, with or without `=` between them. */
static int use_keyword(struct session *session, int count, Tcl_Obj *const *words)
{
    char *line = session_join(count, words);
    size_t name_length = strcspn(line, "= ");
    char *name = memory_format("%.*s", (int)name_length, line);
    char *rest = line + name_length + strspn(line + name_length, " ");
    bool has_equals = *rest == '=';
    const char *text = text_trim(rest + has_equals);
    const struct keyword *keyword = keyword_find(name);
    struct error error;
    int status = TCL_OK;
    if (!keyword) {
        explain_unknown(name, &error);
        status = *text ? session_refuse(session, line, &error) : session_fail(session, line, &error);
    } else if (!*text && (has_equals || count > 1)) {
        error_set(&error, "the value is empty; give one, or remove the line");
        status = session_fail(session, line, &error);
    } else if (*text ? !assign(session, keyword, name, text, &error) : !read_back(session, keyword, &error)) {
        status = session_fail(session, line, &error);
    }
    free(name);
    free(line);
    return status;
}

static int handle_unknown(ClientData context, Tcl_Interp *interpreter, int count, Tcl_Obj *const *words)
{
    if (count > 1 && !keyword_find(Tcl_GetString(words[1])) && load_procedure(interpreter, words[1]))
        return Tcl_EvalObjv(interpreter, count - 1, words + 1, 0);
    return use_keyword(context, count - 1, words + 1);
}

static int handle_param(ClientData context, Tcl_Interp *interpreter, int count, Tcl_Obj *const *words)
{
    return use_keyword(context, count - 1, words + 1);
}

void dispatch_install(struct session *session)
{
    Tcl_CreateObjCommand(session->interpreter, "unknown", handle_unknown, session, NULL);
    Tcl_CreateObjCommand(session->interpreter, "param", handle_param, session, NULL);
    Tcl_CreateObjCommand(session->interpreter, "config", handle_param, session, NULL);
}
