/** A quantity has a value for each tracer. Those here are stored in the result. */
#ifndef ITR_ANALYSIS_QUANTITY_QUANTITY_H
#define ITR_ANALYSIS_QUANTITY_QUANTITY_H

#include "io/result_reader.h"

/** What is known of a quantity before its values are seen. */
typedef struct {
    double decades; /* at most, on a logarithmic scale */
    bool linear;    /* unless asked otherwise */
    bool diverging; /* even if the values have one sign */
    bool fades;     /* to zero at the edges, so that its least value says nothing */
} itr_scale_defaults;

/** The quantities of analysis/emission/, for messages. */
#define ITR_BRIGHTNESS_NAMES "band/LO-HI[/El], line/El/NAME, {lines,centroid,ew}/LO-HI[/El]"

/** Each holds the processes of the one before it. */
typedef enum { ITR_NO_LIGHT, ITR_LINE_LIGHT, ITR_BAND_LIGHT } itr_light_kind;

/** `g_auto(itr_quantity) quantity = {0};` */
typedef struct {
    char *name, *label; /* "ions/Fe/24", and the same in words */
    const char *units;  /* lives as long as the result */
    /* Set for an amount, such as a mass, which adds up over tracers where others are averaged: its
     * units per cm^2, and the words for that. */
    const char *column_units;
    char *column_label;
    double unit_area; /* cm^2, if column_units are per arcsec^2 on the sky; or else 0 */
    itr_scale_defaults usual_scale;
    bool differential; /* says nothing of gas that was never heated */
    int element;       /* whose ionization it describes, or 0 */
    itr_light_kind light;
    double *value; /* [tracer] */
    /* Set if means have a weight of their own, as a line's centroid has the line's light. */
    double *weight;
    const char *weight_label; /* a literal */
} itr_quantity;

void itr_quantity_clear(itr_quantity *quantity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_quantity, itr_quantity_clear)

/** Fills a zeroed quantity from a dataset or one of its columns. The caller clears it even on
 *  failure. */
itr_status itr_stored_quantity_read(const itr_result *result, const char *name,
                                    itr_quantity *quantity, itr_error *err);

/** Read a stored quantity into a new array, which the caller frees with g_free. */
itr_status itr_stored_read(const itr_result *result, const char *name, double **values,
                           itr_error *err);

/** "Fe^24+", or "Fe" if the charge is negative. Free it with g_free. */
char *itr_ion_label(int z, int charge);

#endif
