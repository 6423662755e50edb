/* JSON values, printed to standard output. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

/* Null gives null. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void cli_print_json_text(const char *text);

/* JSON has no infinity and no NaN, so those give null. */
void cli_print_json_number(double value);

#endif
