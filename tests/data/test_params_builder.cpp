#include "data/test_params_builder.c" /* NOLINT(bugprone-suspicious-include) */
