/** The host's status, and the steering of its parameters. All calls are collective. */
#ifndef ITR_FLASH_PLUGIN_STEERING_H
#define ITR_FLASH_PLUGIN_STEERING_H

#include "control/steering_log.h"
#include "mapper/mode.h"

typedef struct itr_host_steering itr_host_steering;

/** Check the host's parameters. *out is to be closed even after a failure. Not collective. */
itr_status itr_host_steering_create(const itr_host *host, const itr_mode_setup *setup,
                                    itr_host_steering **out, itr_error *err);

/** Ranks agree on the outcome. On a restart, gives the parameters the values of its step. */
itr_status itr_host_steering_start(itr_host_steering *steering, itr_error *err);

/** Not collective. */
bool itr_host_steering_has_mail(const itr_host_steering *steering);

/** Not collective. Put a message in the status. */
void itr_host_steering_warn(itr_host_steering *steering, const char *warning);

/** After a step: take requests if any rank has `mail`, obey what is due, and wait while paused. */
void itr_host_steering_turn(itr_host_steering *steering, itr_moment now, bool mail,
                            itr_request *request);

/** Not collective. `failure` is NULL if the host has reached its end. */
void itr_host_steering_close(itr_host_steering *steering, const char *failure);

#endif
