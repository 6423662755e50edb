#include "formats/words.h"

#include "base/number.h"

/* Control characters count, so the Ctrl-Z that ends a DOS file is no word. */
static bool separates(char c) {
    return (unsigned char)c <= ' ';
}

isti_span isti_next_word(isti_span *line) {
    size_t begin = 0;
    while (begin < line->length && separates(line->text[begin]))
        begin++;
    size_t end = begin;
    while (end < line->length && !separates(line->text[end]))
        end++;
    isti_span word = {line->text + begin, end - begin};
    *line = (isti_span){line->text + end, line->length - end};
    return word;
}

bool isti_has_words(isti_span line) {
    for (size_t i = 0; i < line.length; i++)
        if (!separates(line.text[i]))
            return true;
    return false;
}

isti_span isti_trimmed(isti_span line) {
    while (line.length > 0 && separates(line.text[0]))
        line = isti_span_from(line, 1);
    while (line.length > 0 && separates(line.text[line.length - 1]))
        line.length--;
    return line;
}

isti_span isti_without_comment(isti_span line) {
    const char *comment = memchr(line.text, '#', line.length);
    return comment ? (isti_span){line.text, (size_t)(comment - line.text)} : line;
}

isti_span isti_first_word(isti_span text) {
    for (;;) {
        isti_span word = isti_next_word(&text);
        if (word.length == 0 || word.text[0] != '#')
            return isti_without_comment(word);
        for (; text.length > 0 && *text.text != '\n' && *text.text != '\r'; text.length--)
            text.text++;
    }
}

ist_status isti_line_of_words(isti_input *input, bool has_comments, isti_span *line) {
    do {
        IST_TRY(isti_input_line(input, line));
        if (line->text && has_comments)
            *line = isti_without_comment(*line);
    } while (line->text && !isti_has_words(*line));
    return IST_OK;
}

static ist_status refuse_word(const isti_input *input, isti_span word, const char *what) {
    if (word.length == 0)
        return isti_input_fail(input, "the line is cut off before %s", what);
    return isti_input_fail(input, "expected %s, but found '%.*s'", what, ISTI_QUOTE(word));
}

ist_status isti_next_double(const isti_input *input, isti_span *line, const char *what, double *out) {
    isti_span word = isti_next_word(line);
    return isti_parse_double(word.text, word.length, '.', out) ? IST_OK : refuse_word(input, word, what);
}

ist_status isti_next_count(const isti_input *input, isti_span *line, const char *what, uint64_t *out) {
    isti_span word = isti_next_word(line);
    int64_t count = 0;
    if (!isti_parse_integer(word.text, word.length, &count) || count < 0)
        return refuse_word(input, word, what);
    *out = (uint64_t)count;
    return IST_OK;
}

ist_status isti_next_point(const isti_input *input, isti_span *line, double point[3]) {
    IST_TRY(isti_next_double(input, line, "a vertex's x", &point[0]));
    IST_TRY(isti_next_double(input, line, "a vertex's y", &point[1]));
    return isti_next_double(input, line, "a vertex's z", &point[2]);
}
