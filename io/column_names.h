/** What the name of a column or dataset says, in any format. Letter case does not count, nor do
 *  blanks, hyphens, dots, slashes and underscores. */
#ifndef ITR_IO_COLUMN_NAMES_H
#define ITR_IO_COLUMN_NAMES_H

#include "core/filter.h"

#include <glib.h>

enum { ITR_UNSUITED = 1000 };

/** Whether two names are one. Letter case counts in t and T, and in Ne, which is neon. */
bool itr_names_agree(const char *name, const char *wanted);

/** How well a name suits a quantity that is no axis of a vector: 0 is best, and ITR_UNSUITED not
 *  at all. For ITR_POSITION and ITR_VELOCITY it is the name of the whole vector. */
int itr_name_rank(const char *name, int quantity);

/** The same for one axis of ITR_POSITION or ITR_VELOCITY, whose letter is such as "x". */
int itr_name_rank_on_axis(const char *name, int vector, const char *letter);

/** The size in cgs of the unit in which a name ends, as "time_yr" does, or 0. */
double itr_name_unit(const char *name, int quantity);

/** Whether a name that is not a usual one may still be meant as this quantity. */
bool itr_name_resembles(const char *name, int quantity);

/** Those of `names` that were not read, in words, or NULL. Free them with g_free. */
char *itr_names_list_unread(char **names, const bool *is_read);

#endif
