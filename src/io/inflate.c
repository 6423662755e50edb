#include "io/inflate.h"

#include "base/checked.h"
#include "io/binary.h"

#include <stdlib.h>

enum {
    HISTORY_BYTES = 32 << 10,
    WINDOW_BYTES = 3 * HISTORY_BYTES,
    LONGEST_MATCH = 258,
    WORD_BYTES = 8,
    LONGEST_CODE = 15,
    QUICK_BITS = 10,
    END_OF_BLOCK = 256,
    LITERAL_SYMBOLS = 288, /* of each alphabet, the last two have fixed codes but no meaning */
    DISTANCE_SYMBOLS = 32,
    LENGTH_SYMBOLS = 19,
    NO_SYMBOL = LITERAL_SYMBOLS,
    FULL_BITS = 56, /* more than a match takes */
    ADLER_MODULUS = 65521
};

/* A canonical Huffman code. */
typedef struct code {
    uint16_t quick[1 << QUICK_BITS]; /* by the next bits: symbol * 16 + length, or 0 for a longer code */
    uint16_t counts[LONGEST_CODE + 1];
    uint16_t symbols[LITERAL_SYMBOLS]; /* in the order of their codes */
} code;

typedef enum stage {
    AT_FRAME,
    AT_BLOCK,
    IN_STORED_BLOCK,
    IN_CODED_BLOCK,
    AT_TRAILER,
    AT_END
} stage;

struct isti_inflater {
    isti_framing framing;
    isti_inflate_source *source; /* null once it has no more */
    void *context;
    const char *next;
    size_t available;
    uint64_t bits;
    unsigned bit_count;
    unsigned invented_bits; /* zeros from past the end, which may be looked at but not taken */
    stage stage;
    bool is_last_block;
    size_t stored_bytes;
    uint32_t adler;
    code literals, distances;
    size_t begin, end; /* of the window's unread bytes */
    uint8_t window[WINDOW_BYTES + LONGEST_MATCH + WORD_BYTES];
};

/* Bits */

static ist_status check_not_cut(const isti_inflater *z) {
    return z->bit_count < z->invented_bits ? ist_fail(IST_BAD_DATA, "the compressed data is cut off")
                                           : IST_OK;
}

static ist_status refuse(const isti_inflater *z, const char *cause) {
    IST_TRY(check_not_cut(z));
    return ist_fail(IST_BAD_DATA, "the compressed data is damaged: %s", cause);
}

static ISTI_NOINLINE ist_status refill_slowly(isti_inflater *z) {
    IST_TRY(check_not_cut(z));
    for (; z->bit_count < FULL_BITS; z->bit_count += 8) {
        if (!z->available && z->source) {
            const void *more = NULL;
            IST_TRY(z->source(z->context, &more, &z->available));
            z->next = more;
        }
        if (z->available) {
            z->bits |= (uint64_t)(uint8_t)*z->next++ << z->bit_count;
            z->available--;
        } else {
            z->source = NULL;
            z->invented_bits += 8;
        }
    }
    return IST_OK;
}

/* Makes FULL_BITS ready. Bits above the count are those that the next refill puts there again. */
static inline ist_status refill(isti_inflater *z) {
    if (z->available < WORD_BYTES)
        return refill_slowly(z);
    unsigned bytes = (63 - z->bit_count) / 8;
    z->bits |= isti_decode_bits(z->next, WORD_BYTES, false) << z->bit_count;
    z->bit_count += 8 * bytes;
    z->next += bytes;
    z->available -= bytes;
    return IST_OK;
}

static inline unsigned take(isti_inflater *z, unsigned count) {
    unsigned value = (unsigned)(z->bits & (((uint64_t)1 << count) - 1));
    z->bits >>= count;
    z->bit_count -= count;
    return value;
}

/* Codes */

static unsigned reversed(unsigned value, unsigned bits) {
    unsigned result = 0;
    for (; bits; bits--, value >>= 1)
        result = result << 1 | (value & 1);
    return result;
}

/* A code may leave bit patterns unused, which are refused when they appear. */
static ist_status build(const isti_inflater *z, const uint8_t *lengths, unsigned count, code *c) {
    memset(c, 0, sizeof *c);
    for (unsigned symbol = 0; symbol < count; symbol++)
        c->counts[lengths[symbol]]++;
    unsigned patterns[LONGEST_CODE + 2] = {0}, places[LONGEST_CODE + 2] = {0};
    for (unsigned length = 1; length <= LONGEST_CODE; length++) {
        if (patterns[length] + c->counts[length] > 1u << length)
            return refuse(z, "a block has more codes than their lengths allow");
        patterns[length + 1] = 2 * (patterns[length] + c->counts[length]);
        places[length + 1] = places[length] + c->counts[length];
    }
    for (unsigned symbol = 0; symbol < count; symbol++) {
        unsigned length = lengths[symbol];
        if (length == 0)
            continue;
        c->symbols[places[length]++] = (uint16_t)symbol;
        if (length <= QUICK_BITS)
            for (unsigned k = reversed(patterns[length]++, length); k < 1 << QUICK_BITS; k += 1u << length)
                c->quick[k] = (uint16_t)(symbol * 16 + length);
    }
    return IST_OK;
}

static inline unsigned decode(isti_inflater *z, const code *c) {
    unsigned quick = c->quick[z->bits % (1 << QUICK_BITS)];
    if (quick) {
        take(z, quick % 16);
        return quick / 16;
    }
    for (unsigned length = 1, rank = 0, place = 0; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + take(z, 1); /* among the patterns of this length that no shorter code begins */
        if (rank < c->counts[length])
            return c->symbols[place + rank];
        rank -= c->counts[length];
        place += c->counts[length];
    }
    return NO_SYMBOL;
}

static ist_status use_fixed_codes(isti_inflater *z) {
    uint8_t lengths[LITERAL_SYMBOLS];
    for (unsigned symbol = 0; symbol < LITERAL_SYMBOLS; symbol++)
        lengths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    IST_TRY(build(z, lengths, LITERAL_SYMBOLS, &z->literals));
    return build(z, memset(lengths, 5, DISTANCE_SYMBOLS), DISTANCE_SYMBOLS, &z->distances);
}

static ist_status read_lengths(isti_inflater *z, const code *c, unsigned count, uint8_t *lengths) {
    for (unsigned k = 0; k < count;) {
        IST_TRY(refill(z));
        unsigned symbol = decode(z, c);
        if (symbol <= LONGEST_CODE) {
            lengths[k++] = (uint8_t)symbol;
            continue;
        }
        bool is_repeat = symbol == 16;
        unsigned run = is_repeat ? 3 + take(z, 2) : symbol == 17 ? 3 + take(z, 3) : 11 + take(z, 7);
        if (symbol == NO_SYMBOL || run > count - k || (is_repeat && k == 0))
            return refuse(z, "the lengths of a block's codes are wrong");
        memset(lengths + k, is_repeat ? lengths[k - 1] : 0, run);
        k += run;
    }
    return IST_OK;
}

static ist_status read_codes(isti_inflater *z) {
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    unsigned literals = 257 + take(z, 5);
    unsigned distances = 1 + take(z, 5);
    unsigned listed = 4 + take(z, 4);
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    for (unsigned k = 0; k < listed; k++) {
        IST_TRY(refill(z));
        lengths[order[k]] = (uint8_t)take(z, 3);
    }
    code of_lengths;
    IST_TRY(build(z, lengths, LENGTH_SYMBOLS, &of_lengths));
    IST_TRY(read_lengths(z, &of_lengths, literals + distances, lengths));
    IST_TRY(build(z, lengths, literals, &z->literals));
    return build(z, lengths + literals, distances, &z->distances);
}

/* Blocks */

static ist_status begin_block(isti_inflater *z) {
    z->is_last_block = take(z, 1);
    unsigned kind = take(z, 2);
    if (kind == 3)
        return refuse(z, "a block is of no known kind");
    z->stage = kind ? IN_CODED_BLOCK : IN_STORED_BLOCK;
    if (kind)
        return kind == 1 ? use_fixed_codes(z) : read_codes(z);
    take(z, z->bit_count % 8);
    z->stored_bytes = take(z, 16);
    return (z->stored_bytes ^ take(z, 16)) == UINT16_MAX ? IST_OK : refuse(z, "a block's two lengths differ");
}

static ist_status end_block(isti_inflater *z) {
    z->stage = z->is_last_block ? AT_TRAILER : AT_BLOCK;
    return IST_OK;
}

static ist_status copy_stored(isti_inflater *z) {
    for (; z->stored_bytes && z->end < WINDOW_BYTES; z->stored_bytes--) {
        if (z->bit_count == 0)
            IST_TRY(refill(z));
        z->window[z->end++] = (uint8_t)take(z, 8);
    }
    return z->stored_bytes ? IST_OK : end_block(z);
}

/* Lengths and distances count up from 0 in groups of 2^`group_bits` symbols. Each group after the second has
 * one more extra bit. */
static inline unsigned widen(isti_inflater *z, unsigned symbol, unsigned group_bits) {
    unsigned group = 1u << group_bits;
    if (symbol < group)
        return symbol;
    unsigned extra = (symbol >> group_bits) - 1;
    return ((group + symbol % group) << extra) + take(z, extra);
}

/* It may write up to a word too much. */
static inline void copy_match(uint8_t *to, size_t distance, size_t length) {
    const uint8_t *from = to - distance;
    if (distance >= WORD_BYTES)
        for (size_t k = 0; k < length; k += WORD_BYTES)
            memcpy(to + k, from + k, WORD_BYTES);
    else if (distance == 1)
        memset(to, *from, length);
    else
        for (size_t k = 0; k < length; k++)
            to[k] = from[k];
}

static ist_status decode_block(isti_inflater *z) {
    const unsigned longest_match = LITERAL_SYMBOLS - 3;
    while (z->end < WINDOW_BYTES) {
        IST_TRY(refill(z));
        unsigned symbol = decode(z, &z->literals);
        if (symbol < END_OF_BLOCK) {
            z->window[z->end++] = (uint8_t)symbol;
            continue;
        }
        if (symbol == END_OF_BLOCK)
            return end_block(z);
        if (symbol > longest_match)
            return refuse(z, "a code stands for no byte and no length");
        size_t length = symbol == longest_match ? LONGEST_MATCH : 3 + widen(z, symbol - END_OF_BLOCK - 1, 2);
        symbol = decode(z, &z->distances);
        if (symbol >= DISTANCE_SYMBOLS - 2)
            return refuse(z, "a code stands for no distance");
        size_t distance = 1 + widen(z, symbol, 1);
        if (distance > z->end)
            return refuse(z, "a match begins before the first byte");
        copy_match(z->window + z->end, distance, length);
        z->end += length;
    }
    return IST_OK;
}

/* The frame */

static ist_status check_header(isti_inflater *z) {
    const unsigned deflate = 8, largest_window = 7, has_dictionary = 0x20;
    unsigned method = take(z, 8);
    unsigned flags = take(z, 8);
    z->stage = AT_BLOCK;
    bool is_known = method % 16 == deflate && method / 16 <= largest_window && !(flags & has_dictionary);
    return is_known && (method * 256 + flags) % 31 == 0 ? IST_OK : refuse(z, "it lacks zlib's header");
}

uint32_t isti_adler32(uint32_t sum, const void *bytes, size_t count) {
    const size_t most_bytes = 1 << 24; /* within which the sums cannot wrap */
    uint64_t low = sum & UINT16_MAX, high = sum >> 16;
    for (size_t k = 0; k < count; low %= ADLER_MODULUS, high %= ADLER_MODULUS)
        for (size_t end = isti_min(count, k + most_bytes); k < end; k++) {
            low += ((const uint8_t *)bytes)[k];
            high += low;
        }
    return (uint32_t)(high << 16 | low);
}

static ist_status check_trailer(isti_inflater *z) {
    z->stage = AT_END;
    if (z->framing != ISTI_ZLIB)
        return IST_OK;
    take(z, z->bit_count % 8);
    bool is_right = __builtin_bswap32(take(z, 32)) == z->adler;
    return is_right ? IST_OK : refuse(z, "its checksum is wrong");
}

/* Reading */

static ist_status step(isti_inflater *z) {
    IST_TRY(refill(z));
    switch (z->stage) {
    case AT_FRAME:
        return check_header(z);
    case AT_BLOCK:
        return begin_block(z);
    case IN_STORED_BLOCK:
        return copy_stored(z);
    case IN_CODED_BLOCK:
        return decode_block(z);
    default:
        return check_trailer(z);
    }
}

/* Goes on until there are unread bytes, or the stream has ended. */
static ist_status advance(isti_inflater *z) {
    while (z->begin == z->end && z->stage != AT_END) {
        if (z->end >= WINDOW_BYTES) {
            memcpy(z->window, z->window + z->end - HISTORY_BYTES, HISTORY_BYTES);
            z->begin = z->end = HISTORY_BYTES;
        }
        IST_TRY(step(z));
        IST_TRY(check_not_cut(z));
        if (z->framing == ISTI_ZLIB)
            z->adler = isti_adler32(z->adler, z->window + z->begin, z->end - z->begin);
    }
    return IST_OK;
}

ist_status isti_inflater_create(isti_framing framing, isti_inflate_source *source, void *context,
                                isti_inflater **out) {
    isti_inflater *z = *out = isti_new(1, sizeof *z, "decompression");
    if (!z)
        return IST_OUT_OF_MEMORY;
    z->framing = framing;
    z->source = source;
    z->context = context;
    z->stage = framing == ISTI_ZLIB ? AT_FRAME : AT_BLOCK;
    z->adler = 1;
    return IST_OK;
}

ist_status isti_inflater_read(isti_inflater *inflater, void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        IST_TRY(advance(inflater));
        size_t ready = isti_min(count - done, inflater->end - inflater->begin);
        if (ready == 0)
            return refuse(inflater, "it holds fewer bytes than it should");
        memcpy((char *)bytes + done, inflater->window + inflater->begin, ready);
        inflater->begin += ready;
        done += ready;
    }
    return IST_OK;
}

ist_status isti_inflater_finish(isti_inflater *inflater) {
    IST_TRY(advance(inflater));
    return inflater->begin == inflater->end ? IST_OK : refuse(inflater, "it holds more bytes than it should");
}

ist_status isti_inflate(isti_framing framing, const void *stream, size_t stream_bytes, void *bytes,
                        size_t count) {
    isti_inflater *inflater = NULL;
    IST_TRY(isti_inflater_create(framing, NULL, NULL, &inflater));
    inflater->next = stream;
    inflater->available = stream_bytes;
    ist_status status = isti_inflater_read(inflater, bytes, count);
    if (status == IST_OK)
        status = isti_inflater_finish(inflater);
    free(inflater);
    return status;
}
