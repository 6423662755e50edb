#include "data/operations/samples.h"

int main(int argc, char **argv) {
    start_tests(argc, argv);
    test_elementwise();
    test_reductions();
    test_placement();
    end_tests();
}
