/** An input that is still being written. It is opened anew from time to time. */
#ifndef ITR_MAPPER_FOLLOW_H
#define ITR_MAPPER_FOLLOW_H

#include "io/reader.h"

extern const itr_setting itr_follow_settings[];

/** For itr_input_open_awaiting, which then waits for the first snapshots. */
extern const itr_reader itr_follow_reader;

#endif
