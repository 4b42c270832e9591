/** The file in which a listener says where it is, for its owner's eyes only. */
#ifndef ITR_MAPPER_STREAM_ADDRESS_H
#define ITR_MAPPER_STREAM_ADDRESS_H

#include "core/team.h"
#include "mapper/stream/messages.h"

#include <glib.h>

enum { ITR_KEY_BYTES = 32, ITR_KEY_LENGTH = 40 }; /* a CURVE key, and its Z85 text */

typedef struct {
    char secret[ITR_SECRET_LENGTH + 1];  /* that a host presents */
    char proof[ITR_SECRET_LENGTH + 1];   /* with which the listener answers */
    char machine[256];                   /* that a host must be on, or "" for any */
    char public_key[ITR_KEY_LENGTH + 1]; /* the listener's, or "" if the stream is not encrypted */
    int ranks;
} itr_address;

/** A listener rank's place, such as tcp://127.0.0.1:40123. */
typedef struct {
    char text[296];
} itr_endpoint;

/** The file in a listener's result directory. Free the path with g_free. */
char *itr_address_path(const char *directory);

/** Fill in a new secret and proof. */
itr_status itr_address_draw_secrets(itr_address *address, itr_error *err);

/** The CURVE keys of every host, as text. They follow from the secret, which is then never sent. */
typedef struct {
    char public[ITR_KEY_LENGTH + 1], secret[ITR_KEY_LENGTH + 1];
} itr_key_pair;
itr_key_pair itr_address_host_keys(const itr_address *address);

/** The file counts as alive until the caller closes the descriptor *lock. */
itr_status itr_address_write(const char *path, const itr_address *address,
                             const itr_endpoint *endpoints, int *lock, itr_error *err);

/** Refuses a file that another user owns or can read, or whose listener on this machine has died.
 *  Free *endpoints with g_free. */
itr_status itr_address_read(const char *path, itr_address *address, itr_endpoint **endpoints,
                            itr_error *err);

/** Compare a secret, a proof or a key, in a time that does not tell where they differ. */
bool itr_secret_matches(const char *expected, const void *given, size_t given_bytes);

#endif
