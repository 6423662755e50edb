#include "check.h"

#include "json.h"

static bool prints_as(const char *text, const char *expected) {
    char printed[128] = "";
    FILE *stream = fmemopen(printed, sizeof printed, "w");
    CHECK(stream);
    cli_print_json_text(stream, text);
    fclose(stream);
    return strcmp(printed, expected) == 0;
}

static void quotes_backslashes_and_control_characters_are_escaped(void) {
    CHECK(prints_as("a\"b\\c\n", "\"a\\\"b\\\\c\\u000a\""));
    CHECK(prints_as(NULL, "null"));
}

static void utf8_is_kept_and_other_bytes_are_replaced(void) {
    CHECK(prints_as("\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\""));
    CHECK(prints_as("\xe9\"", "\"\\ufffd\\\"\""));                 /* Latin-1 */
    CHECK(prints_as("\xe2\x82", "\"\\ufffd\\ufffd\""));            /* cut off */
    CHECK(prints_as("\xc0\xa2", "\"\\ufffd\\ufffd\""));            /* an overlong quote */
    CHECK(prints_as("\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"")); /* a surrogate */
}

int main(void) {
    RUN(quotes_backslashes_and_control_characters_are_escaped);
    RUN(utf8_is_kept_and_other_bytes_are_replaced);
    return 0;
}
