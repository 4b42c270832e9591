#include "io/store/runs.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A run costs about 9 bytes. It is looked for at every PROBE_BYTES. */
enum { SHORTEST_RUN = 24, PROBE_BYTES = 16 };
enum { SHORTEST_MATCH = 3, LONGEST_MATCH = 258, STORED_BLOCK = 0, FIXED_BLOCK = 1 };

typedef struct {
    char *out;
    uint32_t pending; /* bits, fewer than 8 between calls */
    int count;
} bit_writer;

static void put_bits(bit_writer *to, unsigned bits, int count)
{
    to->pending |= bits << to->count;
    for (to->count += count; to->count >= 8; to->count -= 8, to->pending >>= 8)
        *to->out++ = (char)to->pending;
}

/* The fixed code (section 3.2.6) of the end of a block, 256, or of a length. Its highest bit comes
 * first. */
static void put_symbol(bit_writer *to, unsigned symbol)
{
    const int length = symbol < 280 ? 7 : 8;
    const unsigned code = symbol < 280 ? symbol - 256 : symbol - 280 + 0xc0;
    unsigned reversed = 0;
    for (int bit = 0; bit < length; bit++)
        reversed = reversed << 1 | (code >> bit & 1);
    put_bits(to, reversed, length);
}

/* Repeat the last byte (section 3.2.5). */
static void put_match(bit_writer *to, unsigned length)
{
    const unsigned excess = length - SHORTEST_MATCH;
    const int extra_bits =
        excess < 8 || length == LONGEST_MATCH ? 0 : (int)g_bit_storage(excess) - 3;
    put_symbol(to, length == LONGEST_MATCH ? 285 : 257 + 4 * extra_bits + (excess >> extra_bits));
    put_bits(to, excess % (1U << extra_bits), extra_bits);
    put_bits(to, 0, 5); /* a distance of 1 */
}

/* Returns how many of the repeats are left over. */
static size_t put_repeats(bit_writer *to, size_t repeats)
{
    put_bits(to, FIXED_BLOCK << 1, 3);
    for (size_t length; repeats >= SHORTEST_MATCH; repeats -= length)
        put_match(to, (unsigned)(length = MIN(repeats, LONGEST_MATCH)));
    put_symbol(to, 256);
    return repeats;
}

/* At least one block (section 3.2.4), which ends on a whole byte. */
static void put_stored(bit_writer *to, const char *bytes, size_t count)
{
    do {
        const size_t length = MIN(count, UINT16_MAX);
        put_bits(to, STORED_BLOCK << 1, 3);
        put_bits(to, 0, -to->count & 7);
        put_bits(to, (unsigned)length, 16);
        put_bits(to, (uint16_t)~length, 16);
        to->out = (char *)memcpy(to->out, bytes, length) + length;
        bytes += length;
        count -= length;
    } while (count > 0);
}

static inline bool repeats_for_a_word(const char *bytes)
{
    return memcmp(bytes, bytes + 1, sizeof(uint64_t)) == 0;
}

char *itr_deflate_runs(char *out, const char *bytes, size_t count)
{
    bit_writer to = {.out = out};
    size_t done = 0;
    for (size_t probe = 0; probe + sizeof(uint64_t) < count; probe += PROBE_BYTES) {
        if (!repeats_for_a_word(bytes + probe))
            continue;
        size_t first = probe, last = probe;
        while (first > done && bytes[first - 1] == bytes[probe])
            first--;
        while (last + sizeof(uint64_t) < count && repeats_for_a_word(bytes + last))
            last += sizeof(uint64_t);
        while (last + 1 < count && bytes[last + 1] == bytes[probe])
            last++;
        if (last - first < SHORTEST_RUN)
            continue;
        put_stored(&to, bytes + done, first + 1 - done);
        done = last + 1 - put_repeats(&to, last - first);
        probe = last;
    }
    put_stored(&to, bytes + done, count - done);
    return to.out;
}
