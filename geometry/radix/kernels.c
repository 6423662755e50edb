/* The program of radix.c. */
#include "fit.h"
#include "link.h"
#include "rotate.h"
#include "sort.h"
#include "store.h"
#include "survey.h"
