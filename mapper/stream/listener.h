/** A running simulation as an input. Its one path is the directory for the address file, and
 *  opening it waits for a host. */
#ifndef ITR_MAPPER_STREAM_LISTENER_H
#define ITR_MAPPER_STREAM_LISTENER_H

#include "io/reader.h"

extern const itr_reader itr_listener_reader;
extern const itr_setting itr_listener_settings[];

/* For steering. Call each on every rank. */

/** Have hosts send frames this often too. Gives the snapshot from which they surely do. */
int64_t itr_listener_want_frames(itr_input *input, int64_t every);

/** Whether a snapshot surely has positions, or will have. */
bool itr_listener_has_frame(const itr_input *input, int64_t snapshot);

/** False after a host has gone, until the next one comes. */
bool itr_listener_has_host(const itr_input *input);

/** The plugin.out of the latest host. */
const char *itr_listener_host_directory(const itr_input *input);

/** While the run is paused, tell the host that it is alive. */
void itr_listener_hold(itr_input *input);

#endif
