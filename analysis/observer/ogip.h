/** Reading the tables of X-ray astronomy's OGIP files, with messages that name the fault. */
#ifndef ITR_ANALYSIS_OBSERVER_OGIP_H
#define ITR_ANALYSIS_OBSERVER_OGIP_H

#include "plot/fits.h"

/** `g_auto(itr_ogip) table = {0};` */
typedef struct {
    const char *path;
    FILE *opened;
    fitsfile *file;
    const char *name; /* of the present table */
    int rows;
} itr_ogip;

/** Borrows the path. The file may be compressed. */
itr_status itr_ogip_open(const char *path, itr_ogip *table, itr_error *err);
void itr_ogip_close(itr_ogip *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_ogip, itr_ogip_close)

typedef enum { ITR_OGIP_AREA, ITR_OGIP_MATRIX, ITR_OGIP_CHANNELS, ITR_OGIP_SPECTRUM } itr_ogip_kind;

/** Go to the file's one table of this kind. */
itr_status itr_ogip_find(itr_ogip *table, itr_ogip_kind kind, itr_error *err);

/** A column's number, or 0 if there is none. */
int itr_ogip_column(const itr_ogip *table, const char *name);

/** Read a column of one finite number a row. If it states a unit, that must be `unit`, unless this
 *  is NULL. The caller frees *values with g_free, even on failure. */
itr_status itr_ogip_read(const itr_ogip *table, const char *name, const char *unit, double **values,
                         itr_error *err);

/** Read the first `count` numbers of a cell, whose length may be fixed or variable. Rows count from
 *  0. */
itr_status itr_ogip_read_cell(const itr_ogip *table, const char *name, int row, int count,
                              double *values, itr_error *err);

/** A keyword's value, or `otherwise`. Free text with g_free. */
double itr_ogip_number(const itr_ogip *table, const char *key, double otherwise);
char *itr_ogip_text(const itr_ogip *table, const char *key, const char *otherwise);

/** Fail, naming the file, the table and the row, which counts from 0 here and from 1 there. */
G_GNUC_PRINTF(4, 5)
void itr_ogip_blame(const itr_ogip *table, int row, itr_error *err, const char *format, ...);
#define itr_ogip_fail(...) (itr_ogip_blame(__VA_ARGS__), ITR_FAILED)

#endif
