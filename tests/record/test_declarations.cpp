#include "record/test_declarations.c" /* NOLINT(bugprone-suspicious-include) */
