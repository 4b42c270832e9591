/* Lengths are in points. */
#include "plot/chart.h"

#include "core/files.h"
#include "plot/axes.h"

#include <math.h>
#include <plplot.h>

enum { WIDTH = 480, HEIGHT = 132, GAP = 26, LINE = 20, EDGE = 6, AXIS_MARGIN = 48, RIGHT = 24 };
enum { BLACK = 0x000000 };
#define DOTS_PER_POINT 2.0

typedef struct {
    char *label, *note;
    GArray *curves;
    double least, most;
    bool labelled; /* some curve is */
} panel;

typedef struct {
    char *name;
    itr_colour colour;
    double left; /* from the panels' edge */
    int line;
} key;

struct itr_chart {
    char *title, *x_label;
    GArray *panels, *keys;
    double first, last; /* x */
    double height;      /* of a panel */
    bool logarithmic;   /* if so, curves hold log10 x */
};

static void clear_curve(void *bytes)
{
    itr_curve *curve = bytes;
    g_free(curve->x);
    g_free(curve->y);
    g_free(curve->label);
}

static void clear_panel(void *bytes)
{
    panel *p = bytes;
    g_free(p->label);
    g_free(p->note);
    g_array_unref(p->curves);
}

static void clear_key(void *bytes)
{
    g_free(((key *)bytes)->name);
}

static GArray *array_of(size_t bytes, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, (guint)bytes);
    g_array_set_clear_func(array, clear);
    return array;
}

itr_chart *itr_chart_create(const char *title, const char *x_label)
{
    itr_chart *chart = g_new(itr_chart, 1);
    *chart = (itr_chart){g_strdup(title),
                         g_strdup(x_label),
                         array_of(sizeof(panel), clear_panel),
                         array_of(sizeof(key), clear_key),
                         INFINITY,
                         -INFINITY,
                         HEIGHT,
                         false};
    return chart;
}

void itr_chart_shape(itr_chart *chart, double height, bool logarithmic)
{
    chart->height = height;
    chart->logarithmic = logarithmic;
}

void itr_chart_free(itr_chart *chart)
{
    if (!chart)
        return;
    g_free(chart->title);
    g_free(chart->x_label);
    g_array_unref(chart->panels);
    g_array_unref(chart->keys);
    g_free(chart);
}

void itr_chart_add_panel(itr_chart *chart, const char *y_label, const char *note)
{
    panel p = {g_strdup(y_label), g_strdup(note), array_of(sizeof(itr_curve), clear_curve),
               INFINITY,          -INFINITY,      false};
    g_array_append_val(chart->panels, p);
}

static double coordinate_of(const itr_chart *chart, double x)
{
    return chart->logarithmic ? log10(x) : x;
}

static void reach(itr_chart *chart, double x)
{
    chart->first = fmin(chart->first, coordinate_of(chart, x));
    chart->last = fmax(chart->last, coordinate_of(chart, x));
}

void itr_chart_add_curve(itr_chart *chart, itr_curve curve)
{
    panel *p = &g_array_index(chart->panels, panel, chart->panels->len - 1);
    g_array_append_val(p->curves, curve);
    p->labelled |= curve.label != NULL;
    for (size_t i = 0; i < curve.count; i++) {
        reach(chart, curve.x[i]);
        curve.x[i] = coordinate_of(chart, curve.x[i]);
        p->least = isfinite(curve.y[i]) ? fmin(p->least, curve.y[i]) : p->least;
        p->most = isfinite(curve.y[i]) ? fmax(p->most, curve.y[i]) : p->most;
    }
}

static double width_of(const char *text)
{
    return (double)(g_utf8_strlen(text, -1) + 2) * ITR_LETTER_WIDTH;
}

void itr_chart_add_key(itr_chart *chart, const char *name, itr_colour colour)
{
    key added = {g_strdup(name), colour, 0, 0};
    if (chart->keys->len > 0) {
        const key *last = &g_array_index(chart->keys, key, chart->keys->len - 1);
        double left = last->left + width_of(last->name);
        bool fits = left + width_of(name) <= WIDTH;
        added.left = fits ? left : 0;
        added.line = last->line + !fits;
    }
    g_array_append_val(chart->keys, added);
}

itr_colour itr_curve_colour(size_t index)
{
    static const itr_colour colours[] = {0x0072b2, 0xd55e00, 0x009e73,
                                         0xcc79a7, 0xe69f00, 0x56b4e9};
    return colours[index % G_N_ELEMENTS(colours)];
}

/* The horizontal axis has no height. */
static itr_ticks ticks_over(double least, double most, double below, double above, double height)
{
    if (!(most - least > 1e-6 * fabs(most))) {
        most = (isfinite(most) ? most : 0) + 0.5;
        least = most - 1;
    }
    return itr_ticks_choose(least - below * (most - least), most + above * (most - least),
                            height > 0 ? height : WIDTH, height > 0);
}

static itr_ticks ticks_of(const itr_chart *chart, const panel *p)
{
    return ticks_over(p->least, p->most, 0.05, p->labelled ? 0.2 : 0.05,
                      fmax(chart->height, 1.5 * HEIGHT));
}

static double left_margin(const itr_chart *chart)
{
    double widest = 0;
    for (guint p = 0; p < chart->panels->len; p++)
        widest =
            fmax(widest, itr_ticks_width(ticks_of(chart, &g_array_index(chart->panels, panel, p))));
    return EDGE + LINE + widest;
}

static void draw_curve(const itr_curve *curve)
{
    itr_canvas_ink(curve->colour);
    pllsty(curve->dashed ? 2 : 1);
    plwidth(curve->thin ? 0.7 : curve->dashed ? 1 : 1.5);
    for (size_t start = 0, end = 0; start < curve->count; start = ++end) {
        while (end < curve->count && isfinite(curve->y[end]))
            end++;
        if (end - start > 1)
            plline((PLINT)(end - start), curve->x + start, curve->y + start);
        else if (end > start)
            plstring(1, curve->x + start, curve->y + start, "•");
    }
    pllsty(1);
    plwidth(1);
}

/* A label that would cover an earlier one is left out. */
static void label_peaks(const itr_canvas *canvas, const panel *p, itr_box box, itr_ticks x,
                        itr_ticks y)
{
    g_autofree itr_text_place *taken = g_new(itr_text_place, p->curves->len);
    guint count = 0;
    for (guint c = 0; c < p->curves->len; c++) {
        const itr_curve *curve = &g_array_index(p->curves, itr_curve, c);
        if (!curve->label)
            continue;
        size_t peak = 0;
        for (size_t i = 0; i < curve->count; i++)
            peak = curve->y[i] > curve->y[peak] ? i : peak;
        double along = box.width * (curve->x[peak] - x.lower) / (x.upper - x.lower);
        double up = box.height * (curve->y[peak] - y.lower) / (y.upper - y.lower);
        double width = width_of(curve->label) - ITR_LETTER_WIDTH;
        itr_text_place place = {box.left + CLAMP(along, width / 2, box.width - width / 2),
                                box.bottom + up + LINE / 2.0, .align = 0.5};
        bool free = true;
        for (guint t = 0; t < count; t++)
            free &= fabs(taken[t].x - place.x) > width || fabs(taken[t].y - place.y) > 0.6 * LINE;
        itr_canvas_ink(curve->colour);
        if (free)
            itr_canvas_label(canvas, taken[count++] = place, curve->label);
    }
}

static void draw_panel(const itr_canvas *canvas, const panel *p, itr_box box, itr_ticks x,
                       itr_ticks y)
{
    itr_canvas_view(canvas, box, x.lower, x.upper, y.lower, y.upper);
    for (guint c = 0; c < p->curves->len; c++)
        draw_curve(&g_array_index(p->curves, itr_curve, c));
    label_peaks(canvas, p, box, x, y);
    itr_canvas_ink(BLACK);
    itr_axes_draw(canvas, box, x, y, false);
    itr_canvas_label(canvas,
                     (itr_text_place){EDGE + LINE / 2.0, box.bottom + box.height / 2.0, 0.5,
                                      box.height + GAP, .upward = true},
                     p->label);
    if (p->note)
        itr_canvas_label(canvas,
                         (itr_text_place){box.left + WIDTH, box.bottom + box.height + LINE / 2.0, 1,
                                          .room = WIDTH},
                         p->note);
}

static void paint(const itr_canvas *canvas, const void *subject)
{
    const itr_chart *chart = subject;
    itr_box box = {left_margin(chart), AXIS_MARGIN, WIDTH, chart->height};
    itr_ticks x = ticks_over(chart->first, chart->last, 0, 0, 0);
    x.logarithmic = chart->logarithmic;
    itr_canvas_label(canvas,
                     (itr_text_place){box.left + WIDTH / 2.0, box.bottom - 35, .align = 0.5},
                     chart->x_label);
    for (guint p = chart->panels->len; p-- > 0;) {
        const panel *each = &g_array_index(chart->panels, panel, p);
        draw_panel(canvas, each, box, x, ticks_of(chart, each));
        box.bottom += chart->height + GAP;
        x.bare = true;
    }
    double y = canvas->page.height - EDGE - LINE / 2.0;
    if (chart->title) {
        itr_canvas_text(canvas, (itr_text_place){box.left, y, .room = WIDTH}, chart->title);
        y -= LINE;
    }
    for (guint k = 0; k < chart->keys->len; k++) {
        const key *each = &g_array_index(chart->keys, key, k);
        itr_canvas_ink(each->colour);
        itr_canvas_text(canvas,
                        (itr_text_place){.x = box.left + each->left, .y = y - each->line * LINE},
                        each->name);
    }
}

itr_status itr_chart_write(const itr_chart *chart, const char *path, itr_error *err)
{
    bool pdf = itr_file_has_suffix(path, ".pdf");
    guint keys = chart->keys->len;
    int lines =
        (chart->title != NULL) + (keys ? g_array_index(chart->keys, key, keys - 1).line + 1 : 0);
    itr_page page = {left_margin(chart) + WIDTH + RIGHT,
                     AXIS_MARGIN + chart->panels->len * (chart->height + GAP) + lines * LINE,
                     pdf ? 0 : DOTS_PER_POINT};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ITR_TRY(itr_error_in(path, itr_canvas_render(page, paint, chart, bytes, err), err));
    return itr_file_write(path, bytes->data, bytes->len, err);
}
