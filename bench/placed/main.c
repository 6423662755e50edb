/* Placed arrays and images on a GPU, each job beside what bounds it.  Usage: bench_placed */
#include "races.h"

int main(void) {
    bool has_targets = start_races();
    bool met = race_placement();
    met &= race_operations();
    return !met && has_targets;
}
