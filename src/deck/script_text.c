#include "deck/script_text.h"

#include "base/memory.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

char *script_text_read(const char *path, struct error *error)
{
    struct text text;
    if (!text_open(&text, path, error))
        return NULL;
    char *lines = memory_allocate(text_remaining(&text) + 2, 1), *end = lines;
    while (text_next(&text))
        end = stpcpy(stpcpy(end, text.line), "\n");
    text_close(&text);
    return lines;
}

static void record_as_comment(struct run *run, const char *origin, const char *text)
{
    Tcl_Obj *comment = Tcl_ObjPrintf("\n#### %s\n", origin);
    Tcl_IncrRefCount(comment);
    while (*text) {
        int length = (int)strcspn(text, "\n");
        Tcl_AppendToObj(comment, "# ", -1);
        Tcl_AppendToObj(comment, text, length);
        Tcl_AppendToObj(comment, "\n", -1);
        text += length + (text[length] == '\n');
    }
    run_record_script(run, Tcl_GetString(comment));
    Tcl_DecrRefCount(comment);
}

/* A file that cannot be read is left to `source`, which follows. */
static int record_source(ClientData run, Tcl_Interp *interpreter, int count, Tcl_Obj *const *words)
{
    const char *path = Tcl_GetString(words[count - 1]);
    const char *native = Tcl_FSGetNativePath(words[count - 1]);
    char *text = native ? script_text_read(native, &(struct error){""}) : NULL;
    char *origin = memory_format("source %s", path);
    if (text)
        record_as_comment(run, origin, text);
    free(origin);
    free(text);
    return TCL_OK;
}

/* Tcl's own library and the indices of packages are no part of a deck. */
static const char watch_source[] =
    "trace add execution source enter {::apply {{command operation} {\n"
    "    set path [lindex $command end]\n"
    "    set of_tcl [expr {[info exists ::tcl_library] && [string first [file dirname $::tcl_library]/ $path] == 0}]\n"
    "    if {!$of_tcl && [file tail $path] ne {pkgIndex.tcl} && [file isfile $path]} {\n"
    "        ::tessera::record_source $path\n"
    "    }\n"
    "}}}";

void script_text_record(struct session *session)
{
    run_record_script(session->run, session->deck_text);
    for (const char *const *line = session->options->before; line && *line; line++)
        record_as_comment(session->run, "--before", *line);
    for (const char *const *line = session->options->after; line && *line; line++)
        record_as_comment(session->run, "--after", *line);
    Tcl_CreateObjCommand(session->interpreter, "::tessera::record_source", record_source, session->run, NULL);
    TS_REQUIRE(Tcl_Eval(session->interpreter, watch_source) == TCL_OK);
}
