/* The layout of a map or profile: axes, colour bar, heading and legend. Lengths are in points. */
#include "plot/axes.h"
#include "plot/formats.h"

#include <math.h>
#include <plplot.h>

enum {
    PLOT_SIZE = 400,   /* the longer side of the plot */
    LEAST_ROOM = 300,  /* for a title and the bar, however narrow the plot */
    LEAST_DOTS = 1000, /* along that side in a PNG, so that text is legible */
    LABEL_WIDTH = 20,  /* of a line of upright text */
    TOP_MARGIN = 32,
    AXIS_MARGIN = 48,
    LEGEND_MARGIN = 22,
    BAR_GAP = 14,
    BAR_WIDTH = 16,
    EDGE = 6,
    BAR_STEPS = 512,
};

enum { BLACK = 0x000000, WHITE = 0xffffff, GREY = 0xb4b4b4 };

typedef struct {
    const itr_image *image;
    itr_palette palette;
    itr_page page;
    itr_box room, plot; /* the plot is centred in its room */
    bool has_grey, has_blank;
    bool passes_low, passes_high; /* whether some pixel is beyond that end of the scale */
    double low, high;             /* the ends of the scale, as its ticks are numbered */
    int exponent;                 /* of the power of ten taken out of those numbers */
    itr_ticks across, up, bar;    /* a profile has its values up, and no bar */
} figure;

static bool is_grey(const itr_image *image, size_t pixel)
{
    return image->grey && image->grey[pixel];
}

/* An empty bin of a distribution is left blank. */
static bool is_blank(const itr_image *image, size_t pixel)
{
    return !is_grey(image, pixel) &&
           (isnan(image->value[pixel]) || (image->abstract && image->value[pixel] == 0));
}

static void survey(figure *fig)
{
    const itr_image *image = fig->image;
    itr_colour_scale scale = image->scale;
    for (size_t p = 0; p < itr_image_size(image); p++) {
        bool grey = is_grey(image, p);
        fig->has_grey |= grey;
        fig->has_blank |= image->axes == 2 && !image->abstract && is_blank(image, p);
        fig->passes_low |= !grey && !is_blank(image, p) && image->value[p] < scale.low;
        fig->passes_high |= !grey && image->value[p] > scale.high;
    }
    int exponent = (int)floor(log10(fmax(fabs(scale.low), fabs(scale.high))));
    fig->exponent = scale.logarithmic || (exponent >= -1 && exponent <= 3) ? 0 : exponent;
    fig->low = itr_scale_coordinate(scale, scale.low) / pow(10, fig->exponent);
    fig->high = itr_scale_coordinate(scale, scale.high) / pow(10, fig->exponent);
}

static itr_ticks length_ticks(const itr_image *image, int a, double length)
{
    double unit = itr_image_axis_unit(image).size;
    return itr_ticks_choose(image->axis[a].lower / unit, image->axis[a].upper / unit, length,
                            a == 1);
}

/* For the quantity's name, and the meanings of the scale's ends. */
static double quantity_width(const itr_image *image)
{
    return LABEL_WIDTH * (image->low_meaning ? 2 : 1);
}

/* In a PNG, each of the image's pixels covers a whole number of dots. */
static void lay_out(figure *fig, bool png)
{
    const itr_image *image = fig->image;
    int columns = image->axis[0].pixels, rows = image->axis[1].pixels;
    double longer = MAX(columns, rows);
    double dots = longer * ceil(LEAST_DOTS / longer) / PLOT_SIZE;
    bool profile = image->axes == 1;
    double width = PLOT_SIZE * columns / longer;
    double height = profile ? LEAST_ROOM : PLOT_SIZE * rows / longer;
    int legend_lines =
        (fig->has_grey || fig->has_blank || image->in_series) + !!image->weight + !!image->holds;
    itr_box room = {.bottom = AXIS_MARGIN + legend_lines * LEGEND_MARGIN,
                    .width = ceil(fmax(width, image->title ? LEAST_ROOM : PLOT_SIZE / 2.0)),
                    .height = ceil(fmax(height, LEAST_ROOM))};
    fig->across = length_ticks(image, 0, width);
    fig->bar = itr_ticks_choose(fig->low, fig->high, room.height, true);
    fig->up = profile ? fig->bar : length_ticks(image, 1, height);
    room.left = EDGE + (profile ? quantity_width(image) : LABEL_WIDTH) + itr_ticks_width(fig->up);
    double right = profile
                       ? fig->across.number_width / 2
                       : BAR_GAP + BAR_WIDTH + itr_ticks_width(fig->bar) + quantity_width(image);
    fig->room = room;
    fig->page = (itr_page){.width = room.left + room.width + right + EDGE,
                           .height = room.bottom + room.height + TOP_MARGIN,
                           .dots_per_point = png ? dots : 0};
    double left = room.left + (room.width - width) / 2;
    double drop = TOP_MARGIN + (room.height - height) / 2;
    fig->plot = (itr_box){.left = round(left * dots) / dots,
                          .bottom = fig->page.height - round(drop * dots) / dots - height,
                          .width = width,
                          .height = height};
}

static void label_quantity(const itr_canvas *canvas, const figure *fig, double x)
{
    const itr_image *image = fig->image;
    g_autoptr(GString) units = g_string_new(NULL);
    if (fig->exponent)
        g_string_printf(units, "10^%d ", fig->exponent);
    g_strchomp(g_string_append(units, image->units)->str);
    const char *logarithm = image->scale.logarithmic ? "log10 " : "";
    g_autofree char *text = *units->str
                                ? g_strdup_printf("%s%s (%s)", logarithm, image->label, units->str)
                                : g_strconcat(logarithm, image->label, NULL);
    itr_box room = fig->room;
    itr_text_place place = {x, room.bottom + room.height / 2, 0.5, room.height, .upward = true};
    itr_canvas_label(canvas, place, text);
}

/* Say what the ends of the scale stand for, if it reaches their side of zero. */
static void label_ends(const itr_canvas *canvas, const figure *fig, double x)
{
    itr_box room = fig->room;
    const itr_image *image = fig->image;
    if (image->low_meaning && fig->low < 0) {
        itr_canvas_ink(itr_palette_colour(&fig->palette, image->scale.low));
        itr_canvas_text(canvas, (itr_text_place){x, room.bottom, 0, .upward = true},
                        image->low_meaning);
    }
    if (image->high_meaning && fig->high > 0) {
        itr_canvas_ink(itr_palette_colour(&fig->palette, image->scale.high));
        itr_canvas_text(canvas, (itr_text_place){x, room.bottom + room.height, 1, .upward = true},
                        image->high_meaning);
    }
    itr_canvas_ink(BLACK);
}

static void draw_axes(const itr_canvas *canvas, const figure *fig)
{
    itr_box plot = fig->plot;
    itr_axes_draw(canvas, plot, fig->across, fig->up, false);
    double left = plot.left - itr_ticks_width(fig->up) - LABEL_WIDTH / 2.0;
    itr_text_place places[] = {{plot.left + plot.width / 2, plot.bottom - 35, .align = 0.5},
                               {left, plot.bottom + plot.height / 2, .align = 0.5, .upward = true}};
    for (int a = 0; a < MIN(fig->image->axes, 2); a++) {
        const char *name = fig->image->axis[a].name, *unit = itr_image_axis_unit(fig->image).name;
        g_autofree char *label = *unit ? g_strdup_printf("%s (%s)", name, unit) : g_strdup(name);
        itr_canvas_label(canvas, places[a], label);
    }
}

static void draw_pixels(const itr_canvas *canvas, const figure *fig)
{
    const itr_image *image = fig->image;
    size_t columns = (size_t)image->axis[0].pixels, rows = (size_t)image->axis[1].pixels;
    g_autofree itr_colour *colours = g_new(itr_colour, columns * rows);
    for (size_t p = 0; p < columns * rows; p++)
        colours[(rows - 1 - p / columns) * columns + p % columns] =
            is_blank(image, p)  ? WHITE
            : is_grey(image, p) ? GREY
                                : itr_palette_colour(&fig->palette, image->value[p]);
    itr_canvas_pixels(canvas, fig->plot, colours, (int)columns, (int)rows);
}

/* A filled shape with a black outline; the last corner repeats the first. */
static void draw_patch(const itr_canvas *canvas, itr_colour colour, int corners, const double *x,
                       const double *y)
{
    itr_canvas_view_page(canvas);
    itr_canvas_ink(colour);
    plfill(corners, x, y);
    itr_canvas_ink(BLACK);
    plline(corners, x, y);
}

/* A pointed end says that values go beyond it. */
static void draw_point(const itr_canvas *canvas, double left, double base, double tip,
                       itr_colour colour)
{
    draw_patch(canvas, colour, 4, (double[]){left, left + BAR_WIDTH / 2.0, left + BAR_WIDTH, left},
               (double[]){base, tip, base, base});
}

static void draw_colour_bar(const itr_canvas *canvas, const figure *fig)
{
    itr_colour_scale scale = fig->image->scale;
    itr_colour colours[BAR_STEPS];
    for (int step = 0; step < BAR_STEPS; step++) {
        double tick = fig->high + (fig->low - fig->high) * step / (BAR_STEPS - 1);
        double value = scale.logarithmic ? pow(10, tick) : tick * pow(10, fig->exponent);
        colours[step] = itr_palette_colour(&fig->palette, value);
    }
    itr_box room = fig->room;
    double left = room.left + room.width + BAR_GAP, ceiling = room.bottom + room.height;
    double bottom = room.bottom + (fig->passes_low ? BAR_WIDTH : 0);
    double top = ceiling - (fig->passes_high ? BAR_WIDTH : 0);
    itr_box bar = {left, bottom, BAR_WIDTH, top - bottom};
    itr_canvas_pixels(canvas, bar, colours, 1, BAR_STEPS);
    if (fig->passes_low)
        draw_point(canvas, left, bottom, room.bottom, colours[BAR_STEPS - 1]);
    if (fig->passes_high)
        draw_point(canvas, left, top, ceiling, colours[0]);
    itr_axes_draw(canvas, bar, (itr_ticks){.upper = 1}, fig->bar, true);
    double edge = left + BAR_WIDTH + itr_ticks_width(fig->bar);
    label_ends(canvas, fig, edge + LABEL_WIDTH / 2.0);
    label_quantity(canvas, fig, edge + quantity_width(fig->image) - LABEL_WIDTH / 2.0);
}

static void draw_profile(const itr_canvas *canvas, const figure *fig)
{
    const itr_image *image = fig->image;
    int columns = image->axis[0].pixels;
    g_autofree double *heights = g_new(double, columns);
    for (int c = 0; c < columns; c++) {
        double value = CLAMP(image->value[c], image->scale.low, image->scale.high);
        heights[c] = itr_scale_coordinate(image->scale, value) / pow(10, fig->exponent);
    }
    itr_canvas_view(canvas, fig->plot, 0, columns, fig->low, fig->high);
    if (image->scale.diverging) {
        pllsty(2);
        plbox("a", 0, 0, "", 0, 0);
        pllsty(1);
    }
    plwidth(2);
    for (int c = 0; c < columns; c++) {
        bool joined = c + 1 < columns && !isnan(heights[c] + heights[c + 1]) &&
                      is_grey(image, c) == is_grey(image, c + 1);
        double end = image->value[c] < 0 ? image->scale.low : image->scale.high;
        itr_canvas_ink(is_grey(image, (size_t)c) ? GREY
                       : image->scale.diverging  ? itr_palette_colour(&fig->palette, end)
                                                 : BLACK);
        if (image->binned && !isnan(heights[c]))
            pljoin(c, heights[c], c + 1, heights[c]);
        double slope = image->binned ? 0 : 0.5;
        if (joined)
            pljoin(c + 1 - slope, heights[c], c + 1 + slope, heights[c + 1]);
    }
    plwidth(1);
    itr_canvas_ink(BLACK);
    label_ends(canvas, fig, fig->room.left - itr_ticks_width(fig->up) - LABEL_WIDTH / 2.0);
    label_quantity(canvas, fig, EDGE + LABEL_WIDTH / 2.0);
}

static void draw_heading(const itr_canvas *canvas, const figure *fig)
{
    const itr_image *image = fig->image;
    g_autoptr(GString) when = g_string_new(NULL);
    itr_unit length = itr_image_length_unit(image), time = itr_time_unit(image->time);
    if (image->oblique)
        g_string_printf(when, "θ = %g°, φ = %g°,  ", image->inclination, image->azimuth);
    else if (image->projected)
        g_string_printf(when, "along %s,  ", image->normal);
    if (image->normal && !image->projected)
        g_string_append_printf(when, "%s = %.3g %s,  ", image->normal,
                               image->slice_at / length.size, length.name);
    g_string_append_printf(when, "t = %.4g %s", image->time / time.size, time.name);
    itr_box room = fig->room;
    double y = room.bottom + room.height + TOP_MARGIN / 2.0 - 2;
    itr_canvas_text(canvas,
                    (itr_text_place){room.left + room.width, y, 1, .room = room.width + room.left},
                    when->str);
    double rest = room.width - (double)(g_utf8_strlen(when->str, -1) + 2) * ITR_LETTER_WIDTH;
    if (image->title)
        itr_canvas_text(canvas, (itr_text_place){room.left, y, .room = fmax(rest, 40)},
                        image->title);
}

/* Gives the left edge of the next entry. */
static double draw_legend_entry(const itr_canvas *canvas, double left, itr_colour colour,
                                const char *meaning)
{
    double right = left + 18, bottom = 10, top = 21;
    draw_patch(canvas, colour, 5, (double[]){left, right, right, left, left},
               (double[]){bottom, bottom, top, top, bottom});
    itr_canvas_text(canvas, (itr_text_place){.x = right + 6, .y = (bottom + top) / 2}, meaning);
    return right + (double)(g_utf8_strlen(meaning, -1) + 2) * ITR_LETTER_WIDTH;
}

static void paint(const itr_canvas *canvas, const void *subject)
{
    const figure *fig = subject;
    if (fig->image->axes == 1) {
        draw_profile(canvas, fig);
    } else {
        draw_pixels(canvas, fig);
        draw_colour_bar(canvas, fig);
    }
    draw_axes(canvas, fig);
    draw_heading(canvas, fig);
    double left = fig->room.left;
    if (fig->has_grey)
        left = draw_legend_entry(canvas, left, GREY, fig->image->grey_meaning);
    if (fig->has_blank)
        draw_legend_entry(canvas, left, WHITE, "no tracers");
    double y = fig->room.bottom - AXIS_MARGIN - 6;
    if (fig->image->weight) {
        g_autofree char *note = g_strconcat("weighted by ", fig->image->weight, NULL);
        itr_canvas_label(canvas, (itr_text_place){.x = fig->room.left, .y = y}, note);
        y -= LEGEND_MARGIN;
    }
    if (fig->image->holds)
        itr_canvas_text(
            canvas,
            (itr_text_place){fig->room.left, y, .room = fig->page.width - fig->room.left - EDGE},
            fig->image->holds);
}

static itr_status encode(const itr_image *image, bool png, GByteArray *bytes, itr_error *err)
{
    figure fig = {.image = image};
    itr_palette_init(&fig.palette, image->scale);
    survey(&fig);
    lay_out(&fig, png);
    return itr_canvas_render(fig.page, paint, &fig, bytes, err);
}

itr_status itr_image_encode_png(const itr_image *image, GByteArray *bytes, itr_error *err)
{
    return encode(image, true, bytes, err);
}

itr_status itr_image_encode_pdf(const itr_image *image, GByteArray *bytes, itr_error *err)
{
    return encode(image, false, bytes, err);
}
