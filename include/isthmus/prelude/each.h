/* The preprocessor's loop over a declaration's fields. Nothing here is for users. */
#ifndef ISTHMUS_PRELUDE_EACH_H
#define ISTHMUS_PRELUDE_EACH_H

#include <isthmus/prelude/language.h>

/* clang-format off */

/* Both expand their arguments first. */
#define ISTI_JOIN(a, b) ISTI_JOIN_NOW(a, b)
#define ISTI_JOIN_NOW(a, b) a##b
#define ISTI_SECOND(...) ISTI_SECOND_NOW(__VA_ARGS__)
#define ISTI_SECOND_NOW(first, second, ...) second

#define ISTI_UNWRAP(...) __VA_ARGS__

/* Gives step(context..., tuple...) for each of the first 64 tuples. `context` is in parentheses. What is no
 * tuple stays as it is: nothing after a trailing comma, and otherwise something for the compiler to refuse. */
#define ISTI_EACH(step, context, ...) ISTI_PADDED(ISTI_EACH_64, step, context, __VA_ARGS__)
#define ISTI_PADDED(macro, ...)                                                                              \
    macro(__VA_ARGS__, ,,,,,,,, ,,,,,,,, ,,,,,,,, ,,,,,,,, ,,,,,,,, ,,,,,,,, ,,,,,,,, ,,,,,,,, ,)
#define ISTI_EACH_64(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                              \
    ISTI_EACH_16(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ) ISTI_EACH_48(s, x, __VA_ARGS__)
#define ISTI_EACH_48(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                              \
    ISTI_EACH_16(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ) ISTI_EACH_32(s, x, __VA_ARGS__)
#define ISTI_EACH_32(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                              \
    ISTI_EACH_16(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ) ISTI_EACH_16(s, x, __VA_ARGS__)
#define ISTI_EACH_16(s, x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                              \
    ISTI_STEP(s, x, a) ISTI_STEP(s, x, b) ISTI_STEP(s, x, c) ISTI_STEP(s, x, d)                              \
    ISTI_STEP(s, x, e) ISTI_STEP(s, x, f) ISTI_STEP(s, x, g) ISTI_STEP(s, x, h)                              \
    ISTI_STEP(s, x, i) ISTI_STEP(s, x, j) ISTI_STEP(s, x, k) ISTI_STEP(s, x, l)                              \
    ISTI_STEP(s, x, m) ISTI_STEP(s, x, n) ISTI_STEP(s, x, o) ISTI_STEP(s, x, p)

#define ISTI_STEP(step, context, tuple)                                                                      \
    ISTI_SECOND(ISTI_IF_TUPLE tuple, ISTI_STEP_OVER, ~)(step, context, tuple)
#define ISTI_IF_TUPLE(...) ~, ISTI_STEP_INTO
#define ISTI_STEP_OVER(step, context, other) other
#define ISTI_STEP_INTO(step, context, tuple) ISTI_STEP_NOW(step, ISTI_UNWRAP context, ISTI_UNWRAP tuple)
#define ISTI_STEP_NOW(step, ...) step(__VA_ARGS__)

/* Every declaration that loops begins with this, so that no field is dropped unnoticed. */
#define ISTI_LIMIT_FIELDS(name, ...)                                                                         \
    ISTI_ASSERT(sizeof(ISTI_PADDED(ISTI_TEXT_PAST_64, __VA_ARGS__)) == 1,                                    \
                #name " has more than 64 fields; gather some in a nested one")
#define ISTI_TEXT_PAST_64(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) ISTI_TEXT_PAST_48(__VA_ARGS__)
#define ISTI_TEXT_PAST_48(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) ISTI_TEXT_PAST_32(__VA_ARGS__)
#define ISTI_TEXT_PAST_32(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) ISTI_TEXT_PAST_16(__VA_ARGS__)
#define ISTI_TEXT_PAST_16(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, past, ...) #past

/* The macro `prefix`N, where N is the number of the other arguments, from 1 to 6. */
#define ISTI_BY_COUNT(prefix, ...) ISTI_JOIN(prefix, ISTI_SEVENTH(__VA_ARGS__, 6, 5, 4, 3, 2, 1, ~))
#define ISTI_SEVENTH(a, b, c, d, e, f, seventh, ...) seventh

/* For fields written (T, field) or (T, field, lengths...), gives
 * step(owner, T, field, brackets, first, shape...). For (float, m, 2, 3), `brackets` is [2][3], `first` is
 * [0][0] and the shape is 2, 3, 0. */
#define ISTI_EACH_FIELD(step, owner, ...) ISTI_EACH(ISTI_SHAPED, (step, owner), __VA_ARGS__)
#define ISTI_SHAPED(step, owner, ...) ISTI_BY_COUNT(ISTI_SHAPED_, __VA_ARGS__)(step, owner, __VA_ARGS__)
#define ISTI_SHAPED_2(step, owner, T, field) step(owner, T, field, , , 0, 0, 0)
#define ISTI_SHAPED_3(step, owner, T, field, a) step(owner, T, field, [a], [0], a, 0, 0)
#define ISTI_SHAPED_4(step, owner, T, field, a, b) step(owner, T, field, [a][b], [0][0], a, b, 0)
#define ISTI_SHAPED_5(step, owner, T, field, a, b, c) step(owner, T, field, [a][b][c], [0][0][0], a, b, c)

/* clang-format on */

#endif
