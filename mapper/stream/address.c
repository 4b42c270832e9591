#include "mapper/stream/address.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#define GROUP "listener"

char *itr_address_path(const char *directory)
{
    return g_build_filename(directory, "listener.address", NULL);
}

itr_status itr_address_draw_secrets(itr_address *address, itr_error *err)
{
    uint8_t random[ITR_SECRET_LENGTH];
    if (getentropy(random, sizeof random) != 0)
        return itr_fail(err, "no random numbers for a secret: %s", g_strerror(errno));
    for (size_t i = 0; i < sizeof random; i++) {
        address->secret[i] = "0123456789abcdef"[random[i] % 16];
        address->proof[i] = "0123456789abcdef"[random[i] / 16];
    }
    return ITR_OK;
}

itr_key_pair itr_address_host_keys(const itr_address *address)
{
    uint8_t key[ITR_KEY_BYTES];
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)address->secret, ITR_SECRET_LENGTH);
    g_checksum_get_digest(digest, key, &(gsize){sizeof key});
    itr_key_pair keys = {0};
    zmq_z85_encode(keys.secret, key, sizeof key);
    zmq_curve_public(keys.public, keys.secret);
    return keys;
}

itr_status itr_address_write(const char *path, const itr_address *address,
                             const itr_endpoint *endpoints, int *lock, itr_error *err)
{
    g_autofree const char **places = g_new(const char *, address->ranks);
    for (int rank = 0; rank < address->ranks; rank++)
        places[rank] = endpoints[rank].text;
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_integer(file, GROUP, "version", ITR_STREAM_VERSION);
    g_key_file_set_string(file, GROUP, "machine", address->machine);
    g_key_file_set_string_list(file, GROUP, "endpoints", places, (gsize)address->ranks);
    g_key_file_set_string(file, GROUP, "secret", address->secret);
    g_key_file_set_string(file, GROUP, "proof", address->proof);
    g_key_file_set_string(file, GROUP, "public_key", address->public_key);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_autoptr(GError) error = NULL;
    unlink(path); /* or GLib may keep its mode */
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        return itr_fail(err, "%s: cannot be written: %s", path, error->message);
    *lock = open(path, O_RDWR | O_CLOEXEC);
    if (*lock >= 0)
        flock(*lock, LOCK_EX);
    return ITR_OK;
}

static size_t copy_value(GKeyFile *file, const char *key, char *to, size_t room)
{
    g_autofree char *value = g_key_file_get_string(file, GROUP, key, NULL);
    return g_strlcpy(to, value ? value : "", room);
}

/* Locks are not trusted between machines, and some file systems have none. */
static bool is_abandoned(const char *path, const itr_address *address)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    bool unlocked = flock(descriptor, LOCK_SH | LOCK_NB) == 0;
    close(descriptor);
    return unlocked && g_str_equal(address->machine, g_get_host_name());
}

itr_status itr_address_read(const char *path, itr_address *address, itr_endpoint **endpoints,
                            itr_error *err)
{
    struct stat found;
    if (stat(path, &found) != 0)
        return itr_fail(err, "%s: %s", path, g_strerror(errno));
    if (found.st_uid != geteuid() || found.st_mode & (S_IRWXG | S_IRWXO))
        return itr_fail(err, "%s: is not this user's alone", path);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, 0, NULL) ||
        g_key_file_get_integer(file, GROUP, "version", NULL) != ITR_STREAM_VERSION)
        return itr_fail(err, "%s: is not from a listener of this version", path);
    gsize ranks = 0;
    g_auto(GStrv) places = g_key_file_get_string_list(file, GROUP, "endpoints", &ranks, NULL);
    copy_value(file, "machine", address->machine, sizeof address->machine);
    copy_value(file, "public_key", address->public_key, sizeof address->public_key);
    if (ranks == 0 ||
        copy_value(file, "secret", address->secret, sizeof address->secret) != ITR_SECRET_LENGTH ||
        copy_value(file, "proof", address->proof, sizeof address->proof) != ITR_SECRET_LENGTH)
        return itr_fail(err, "%s: is incomplete", path);
    if (is_abandoned(path, address))
        return itr_fail(err, "%s: its listener has died", path);
    address->ranks = (int)ranks;
    *endpoints = g_new0(itr_endpoint, ranks);
    for (gsize rank = 0; rank < ranks; rank++)
        g_strlcpy((*endpoints)[rank].text, places[rank], sizeof(itr_endpoint));
    return ITR_OK;
}

bool itr_secret_matches(const char *expected, const void *given, size_t given_bytes)
{
    if (given_bytes != strlen(expected))
        return false;
    int difference = 0;
    for (size_t i = 0; i < given_bytes; i++)
        difference |= expected[i] ^ ((const char *)given)[i];
    return difference == 0;
}
