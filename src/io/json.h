/* JSON as RFC 8259 has it: a strict reader, and a writer. Neither depends on the locale. */
#ifndef ISTI_IO_JSON_H
#define ISTI_IO_JSON_H

#include "base/text.h"
#include "io/span.h"

#define ISTI_JSON_MAX_BYTES ((size_t)64 << 20)
#define ISTI_JSON_MAX_VALUES (1 << 21)
#define ISTI_JSON_MAX_DEPTH 64 /* arrays and objects within each other */

/* Reading */

typedef enum isti_json_kind {
    ISTI_JSON_NULL,
    ISTI_JSON_BOOL,
    ISTI_JSON_NUMBER,
    ISTI_JSON_STRING,
    ISTI_JSON_ARRAY,
    ISTI_JSON_OBJECT
} isti_json_kind;

typedef struct isti_json {
    isti_json_kind kind;
    uint32_t line;    /* where it begins, from 1 */
    const char *key;  /* of a member; an element has its array's, and the root has "" */
    const char *text; /* a string in UTF-8, or any other single value as it is written */
    size_t count;     /* of an array's elements or an object's members, which are in the text's order */
    struct isti_json *items;
} isti_json;

/* Gives a tree that does not refer to the text. It refuses a key that appears twice in an object, malformed
 * UTF-8, unpaired surrogates and U+0000. A message begins with the line and the column. */
ist_status isti_json_parse(isti_span text, isti_json **out);

/* Takes the root. Null is ignored. */
void isti_json_release(isti_json *root);

/* Null unless `object` is an object that has the member. */
const isti_json *isti_json_find(const isti_json *object, const char *key);

/* Fails with IST_BAD_DATA and "line 3: 'KEY' " before the message. */
ist_status isti_json_fail(const isti_json *value, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Each getter reads the member `key` of `value`, or `value` itself if `key` is null. One that is missing, of
 * another kind or out of range fails as above. An integer has no point and no exponent, and is exact. */
ist_status isti_json_get(const isti_json *value, const char *key, isti_json_kind kind, const isti_json **out);
ist_status isti_json_get_string(const isti_json *value, const char *key, const char **out);
ist_status isti_json_get_bool(const isti_json *value, const char *key, bool *out);
ist_status isti_json_get_unsigned(const isti_json *value, const char *key, uint64_t most, uint64_t *out);
ist_status isti_json_get_double(const isti_json *value, const char *key, double *out); /* finite */

/* Refuses anything but an object whose keys are all among `keys`, which end in a null. */
ist_status isti_json_check_keys(const isti_json *object, const char *const *keys);

/* Writing. `key` is null for an element of an array, and for the root. */

/* Starts as all zeros. End with isti_text_check and isti_text_release of its text. */
typedef struct isti_json_writer {
    isti_text text;
    uint32_t depth;
    uint32_t one_line_depth; /* 0, or that of the outermost open container that stays on one line */
    char closers[ISTI_JSON_MAX_DEPTH];
} isti_json_writer;

ISTI_API void isti_json_begin_object(isti_json_writer *writer, const char *key);
ISTI_API void isti_json_begin_array(isti_json_writer *writer, const char *key);
ISTI_API void isti_json_end(isti_json_writer *writer);

/* Keeps the container that was just begun on one line. In others each entry has a line of its own. */
ISTI_API void isti_json_keep_on_one_line(isti_json_writer *writer);

/* Null gives null. A byte that is not part of valid UTF-8 becomes U+FFFD, so check text that must come back
 * the same with isti_is_utf8 of io/utf8.h. */
ISTI_API void isti_json_put_string(isti_json_writer *writer, const char *key, const char *value);
ISTI_API void isti_json_put_bool(isti_json_writer *writer, const char *key, bool value);
ISTI_API void isti_json_put_unsigned(isti_json_writer *writer, const char *key, uint64_t value);
ISTI_API void isti_json_put_integer(isti_json_writer *writer, const char *key, int64_t value);

/* It reads back with the same bits. JSON has no infinity and no NaN, so those give null. */
ISTI_API void isti_json_put_double(isti_json_writer *writer, const char *key, double value);

/* An array of three such numbers. */
ISTI_API void isti_json_put_triple(isti_json_writer *writer, const char *key, const double *values);

#endif
