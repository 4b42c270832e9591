#include "dashboard/page.h"

#include <glib.h>

/* The paths are from the top of the source tree, where make runs. It also says where DYGRAPHS is.
 */
#define OWN(X, name, suffix, type) X(name, suffix, type, "dashboard/page/" #name "." #suffix)
#define SCRIPT(X, name) OWN(X, name, js, "text/javascript")
#define FILES(X)                                                                                   \
    X(dygraph, js, "text/javascript", DYGRAPHS)                                                    \
    OWN(X, index, html, "text/html")                                                               \
    OWN(X, style, css, "text/css")                                                                 \
    SCRIPT(X, address)                                                                             \
    SCRIPT(X, chart)                                                                               \
    SCRIPT(X, curves)                                                                              \
    SCRIPT(X, dom)                                                                                 \
    SCRIPT(X, exports)                                                                             \
    SCRIPT(X, frames)                                                                              \
    SCRIPT(X, gallery)                                                                             \
    SCRIPT(X, health)                                                                              \
    SCRIPT(X, ions)                                                                                \
    SCRIPT(X, main)                                                                                \
    SCRIPT(X, map)                                                                                 \
    SCRIPT(X, map_controls)                                                                        \
    SCRIPT(X, numbers)                                                                             \
    SCRIPT(X, options)                                                                             \
    SCRIPT(X, plane)                                                                               \
    SCRIPT(X, quantities)                                                                          \
    SCRIPT(X, runs)                                                                                \
    SCRIPT(X, server)                                                                              \
    SCRIPT(X, settings)                                                                            \
    SCRIPT(X, spectrum)                                                                            \
    SCRIPT(X, steering)                                                                            \
    SCRIPT(X, sweep)                                                                               \
    SCRIPT(X, tracer)

#define EMBED(name, suffix, type, path)                                                            \
    __asm__(".pushsection .rodata\n"                                                               \
            "itr_page_" #name ": .incbin \"" path "\"\n"                                           \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char itr_page_##name[] __attribute__((visibility("hidden")));
FILES(EMBED)

#define LIST(name, suffix, type, path)                                                             \
    {"/" #name "." #suffix, type "; charset=utf-8", itr_page_##name},
static const itr_page_file files[] = {FILES(LIST)};

const itr_page_file *itr_page_find(const char *url)
{
    for (size_t f = 0; f < G_N_ELEMENTS(files); f++)
        if (g_str_equal(files[f].url, g_str_equal(url, "/") ? "/index.html" : url))
            return &files[f];
    return NULL;
}
