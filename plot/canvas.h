/** A page to draw on. PLplot draws axes, lines and text, and cairo, beneath it, pixels and files.
 *  Lengths are in points from the lower left corner. */
#ifndef ITR_PLOT_CANVAS_H
#define ITR_PLOT_CANVAS_H

#include "plot/colours.h"

#include <cairo.h>
#include <glib.h>
#include <iontrace/error.h>

typedef struct {
    double width, height;
    double dots_per_point; /* of a PNG; 0 makes a PDF */
} itr_page;

typedef struct {
    double left, bottom, width, height;
} itr_box;

typedef struct {
    itr_page page;
    cairo_t *cairo;
} itr_canvas;

/** May call PLplot, and the functions below. */
typedef void (*itr_draw_function)(const itr_canvas *canvas, const void *subject);

/** Append the file that `draw` makes to `bytes`. One thread at a time, as PLplot requires. */
itr_status itr_canvas_render(itr_page page, itr_draw_function draw, const void *subject,
                             GByteArray *bytes, itr_error *err);

/** Make PLplot draw in `box`, with these coordinates at its edges. */
void itr_canvas_view(const itr_canvas *canvas, itr_box box, double left, double right,
                     double bottom, double top);

/** Make PLplot draw on the whole page, in points. */
void itr_canvas_view_page(const itr_canvas *canvas);

/** Choose the colour of PLplot's lines, fills and text. */
void itr_canvas_ink(itr_colour colour);

/** Fill `box` with `pixels`, top row first. */
void itr_canvas_pixels(const itr_canvas *canvas, itr_box box, itr_colour *pixels, int columns,
                       int rows);

#define ITR_LETTER_WIDTH 7.6 /* on average */

typedef struct {
    double x, y;  /* y is at half the letters' height */
    double align; /* 0 starts the text there, 0.5 centres it and 1 ends it */
    double room;  /* if not 0, longer text is set smaller */
    bool upward;
} itr_text_place;

/** Write text just as it is, whatever it holds. Leaves the view on the whole page. */
void itr_canvas_text(const itr_canvas *canvas, itr_text_place place, const char *text);

/** Write a label such as "log10 density (g/cm^3)", with its powers raised. */
void itr_canvas_label(const itr_canvas *canvas, itr_text_place place, const char *text);

#endif
