#include "io/report/page.h"

#include <stdarg.h>
#include <string.h>
#include <zlib.h>

#ifdef TS_PLOTLY_GZIP
__asm__(".pushsection .rodata\n"
        "plotly_start: .incbin \"" TS_PLOTLY_GZIP "\"\n"
        "plotly_end:\n"
        ".popsection");
extern unsigned char plotly_start[], plotly_end[];

static bool write_library(FILE *page, struct error *error)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS };
    unsigned char block[1 << 16];
    z_stream stream = {.next_in = plotly_start, .avail_in = (uInt)((uintptr_t)plotly_end - (uintptr_t)plotly_start)};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK) {
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = inflate(&stream, Z_NO_FLUSH);
        fwrite(block, 1, sizeof block - stream.avail_out, page);
    }
    inflateEnd(&stream);
    TS_REQUIRE(status == Z_STREAM_END);
    return true;
}
#else
static bool write_library(FILE *page, struct error *error)
{
    return error_set(error, "this tessera was built without plotly.js; install python3-plotly (Debian) or plotly "
                            "(conda-forge) and build again");
}
#endif

static const char style[] =
    "body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 1300px; margin: 2em auto; padding: 0 1em }\n"
    "h1, h2, h3, dd { overflow-wrap: anywhere }\n"
    "h2 { border-bottom: 1px solid #ccc; margin-top: 1.6em }\n"
    "h3 { font-size: 1em; margin: 0 }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: .15em 1.5em }\n"
    "dt, figcaption p { color: #666; margin: 0 }\n"
    "dd, figure { margin: 0; min-width: 0 }\n"
    "section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 480px), 1fr)); gap: 1.5em }\n"
    ".plot { height: 320px }\n"
    "pre { background: #f5f5f5; padding: 1em; overflow: auto }\n";

static const char drawing[] = "for (const plot of document.querySelectorAll('.plot')) {\n"
                              "    const figure = JSON.parse(plot.nextElementSibling.textContent);\n"
                              "    Plotly.newPlot(plot, figure.data, figure.layout, "
                              "{responsive: true, displaylogo: false});\n"
                              "}\n";

void page_escape(FILE *page, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (*byte < ' ' || strchr("<>&\"'\\", *byte))
            fprintf(page, "&#%d;", *byte);
        else
            fputc(*byte, page);
}

void page_element(FILE *page, const char *tag, const char *text)
{
    fprintf(page, "<%s>", tag);
    page_escape(page, text);
    fprintf(page, "</%s>\n", tag);
}

void page_fact(FILE *page, const char *name, const char *format, ...)
{
    char value[512];
    va_list values;
    va_start(values, format);
    vsnprintf(value, sizeof value, format, values);
    va_end(values);
    page_element(page, "dt", name);
    page_element(page, "dd", value);
}

bool page_begin(FILE *page, const char *title, struct error *error)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          page);
    page_element(page, "title", title);
    fprintf(page, "<style>\n%s</style>\n<script>\n", style);
    bool ok = write_library(page, error);
    fputs("\n</script>\n</head>\n<body>\n", page);
    page_element(page, "h1", title);
    return ok;
}

void page_end(FILE *page)
{
    fprintf(page, "<script>\n%s</script>\n</body>\n</html>\n", drawing);
}

void page_begin_figure(FILE *page, const char *title, const char *caption)
{
    fputs("<figure>\n<figcaption>\n", page);
    page_element(page, "h3", title);
    page_element(page, "p", caption);
    fputs("</figcaption>\n<div class=\"plot\"></div>\n<script type=\"application/json\">", page);
}

void page_end_figure(FILE *page)
{
    fputs("</script>\n</figure>\n", page);
}
