#include "plot/canvas.h"

#include <cairo-pdf.h>
#include <math.h>
#include <plplot.h>
#include <png.h>
#include <setjmp.h>
#include <string.h>

#define DRIVER "extcairo"
#define LETTER_HEIGHT_MM 3.3 /* PLplot's measure; the font comes out at about 13 points */

enum { MOST_DRIVERS = 200, MOST_LETTERS = 240, INK = 1 };

/* PLplot exits when its fatal-error handler returns, and gives that handler no context. */
static struct {
    jmp_buf escape;
    itr_error *err;
} fatal; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static int escape_from_plplot(const char *cause)
{
    itr_error_set(fatal.err, "PLplot: %s", cause);
    longjmp(fatal.escape, 1);
}

/* Asked for a driver that it lacks, PLplot would prompt for another. */
static bool has_driver(void)
{
    const char *descriptions[MOST_DRIVERS], *names[MOST_DRIVERS];
    const char **description_list = descriptions, **name_list = names;
    int count = MOST_DRIVERS;
    plgDevs(&description_list, &name_list, &count);
    return g_strv_contains(names, DRIVER);
}

static itr_status run_plplot(const itr_canvas *canvas, itr_draw_function draw, const void *subject,
                             itr_error *err)
{
    if (!has_driver())
        return itr_fail(err,
                        "PLplot has no cairo driver; install it (Debian: plplot-driver-cairo)");
    plsdev(DRIVER);
    plspage(0, 0, (PLINT)canvas->page.width, (PLINT)canvas->page.height, 0, 0);
    plinit();
    pl_cmd(PLESC_DEVINIT, canvas->cairo);
    pladv(0);
    plschr(LETTER_HEIGHT_MM, 1);
    plsmaj(1.6, 1);
    plsmin(0.8, 1);
    itr_canvas_ink(0x000000);
    draw(canvas, subject);
    return ITR_OK;
}

/* Turn PLplot's printing and exiting into a status. */
static itr_status run_plplot_guarded(const itr_canvas *canvas, itr_draw_function draw,
                                     const void *subject, itr_error *err)
{
    PLINT complained = 0;
    char complaint[sizeof err->message / 2];
    plsError(&complained, complaint);
    fatal.err = err;
    plsexit(escape_from_plplot);
    volatile itr_status status = ITR_FAILED;
    if (setjmp(fatal.escape) == 0)
        status = run_plplot(canvas, draw, subject, err);
    plend1();
    plsexit(NULL);
    if (status == ITR_OK && complained)
        return itr_fail(err, "PLplot: %s", g_strchomp(complaint));
    return status;
}

static cairo_status_t append(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

/* Cairo's own writer packs so hard that it takes longer than all the drawing. */
static cairo_status_t append_png(cairo_surface_t *surface, GByteArray *bytes)
{
    cairo_surface_flush(surface);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)cairo_image_surface_get_width(surface),
                       .height = (png_uint_32)cairo_image_surface_get_height(surface),
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    /* Rows of 32-bit dots have no padding. */
    const uint32_t *dots = (const void *)cairo_image_surface_get_data(surface);
    size_t count = (size_t)image.width * image.height;
    g_autofree guint8 *colours = g_malloc_n(count, 3);
    for (size_t d = 0; d < count; d++)
        for (int c = 0; c < 3; c++)
            colours[3 * d + c] = (guint8)(dots[d] >> (16 - 8 * c));
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    g_autofree guint8 *file = g_malloc(size);
    return png_image_write_to_memory(&image, file, &size, 0, colours, 0, NULL)
               ? append(bytes, file, (unsigned)size)
               : CAIRO_STATUS_WRITE_ERROR;
}

itr_status itr_canvas_render(itr_page page, itr_draw_function draw, const void *subject,
                             GByteArray *bytes, itr_error *err)
{
    bool png = page.dots_per_point > 0;
    double zoom = png ? page.dots_per_point : 1;
    cairo_surface_t *surface =
        png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(page.width * zoom),
                                         (int)lround(page.height * zoom))
            : cairo_pdf_surface_create_for_stream(append, bytes, page.width, page.height);
    itr_canvas canvas = {.page = page, .cairo = cairo_create(surface)};
    cairo_scale(canvas.cairo, zoom, zoom);
    cairo_set_source_rgb(canvas.cairo, 1, 1, 1);
    cairo_paint(canvas.cairo);

    itr_status status = run_plplot_guarded(&canvas, draw, subject, err);

    cairo_status_t outcome = cairo_status(canvas.cairo);
    cairo_destroy(canvas.cairo);
    if (png && !outcome)
        outcome = append_png(surface, bytes);
    cairo_surface_finish(surface);
    outcome = outcome ? outcome : cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return outcome ? itr_fail(err, "cairo: %s", cairo_status_to_string(outcome)) : status;
}

void itr_canvas_view(const itr_canvas *canvas, itr_box box, double left, double right,
                     double bottom, double top)
{
    itr_page page = canvas->page;
    plvpor(box.left / page.width, (box.left + box.width) / page.width, box.bottom / page.height,
           (box.bottom + box.height) / page.height);
    plwind(left, right, bottom, top);
}

void itr_canvas_view_page(const itr_canvas *canvas)
{
    plvpor(0, 1, 0, 1);
    plwind(0, canvas->page.width, 0, canvas->page.height);
}

void itr_canvas_ink(itr_colour colour)
{
    plscol0(INK, (PLINT)(colour >> 16), (PLINT)(colour >> 8 & 0xff), (PLINT)(colour & 0xff));
    plcol0(INK);
}

void itr_canvas_pixels(const itr_canvas *canvas, itr_box box, itr_colour *pixels, int columns,
                       int rows)
{
    cairo_t *cairo = canvas->cairo;
    cairo_surface_t *source = cairo_image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_RGB24, columns, rows, columns * (int)sizeof *pixels);
    cairo_save(cairo);
    cairo_translate(cairo, box.left, box.bottom + box.height);
    cairo_scale(cairo, box.width / columns, -box.height / rows);
    cairo_set_source_surface(cairo, source, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
    cairo_rectangle(cairo, 0, 0, columns, rows);
    cairo_fill(cairo);
    cairo_restore(cairo);
    cairo_surface_finish(source); /* a PDF takes its copy of the pixels now */
    cairo_surface_destroy(source);
}

/* PLplot reads "#" as an escape, needs valid UTF-8, and has buffers of fixed size. Its driver
 * escapes Pango's markup itself. */
static char *escape_text(const char *text, int *letters)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *escaped = g_string_new(NULL);
    *letters = 0;
    for (const char *at = valid; *at && *letters < MOST_LETTERS; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter == '#')
            g_string_append_c(escaped, '#');
        g_string_append_unichar(escaped, g_unichar_isprint(letter) ? letter : ' ');
        ++*letters;
    }
    return g_string_free(escaped, false);
}

void itr_canvas_text(const itr_canvas *canvas, itr_text_place place, const char *text)
{
    int letters = 0;
    g_autofree char *escaped = escape_text(text, &letters);
    itr_canvas_view_page(canvas);
    double width = letters * ITR_LETTER_WIDTH;
    plschr(0, place.room > 0 && width > place.room ? place.room / width : 1);
    plptex(place.x, place.y, !place.upward, place.upward, place.align, escaped);
    plschr(0, 1);
}

/* Append text such as "g/cm^3", with its powers raised. */
static void append_raised(GString *label, const char *text)
{
    static const char plain[] = "0123456789+-";
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵",
                                         "⁶", "⁷", "⁸", "⁹", "⁺", "⁻"};
    while (*text) {
        size_t length = *text == '^' ? strspn(text + 1, plain) : 0;
        if (length == 0)
            g_string_append_c(label, *text);
        for (text++; length > 0; length--)
            g_string_append(label, raised[strchr(plain, *text++) - plain]);
    }
}

void itr_canvas_label(const itr_canvas *canvas, itr_text_place place, const char *text)
{
    g_autoptr(GString) label = g_string_new(NULL);
    append_raised(label, text);
    g_string_replace(label, "log10 ", "log₁₀ ", 1);
    itr_canvas_text(canvas, place, label->str);
}
