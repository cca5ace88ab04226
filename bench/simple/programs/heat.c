// The twin of heat.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t spread(double *from, double *to, int64_t side) {
    for (int64_t y = 1; y < side - 1; y++)
        for (int64_t at = y * side + 1; at < y * side + side - 1; at++)
            to[at] = 0.25 * (from[at - side] + from[at - 1] + from[at + 1] + from[at + side]);
    return 0;
}

static int64_t run(int64_t arg) {
    double *first = calloc(arg * arg, sizeof(double));
    double *second = calloc(arg * arg, sizeof(double));
    for (int64_t i = 0; i < arg * arg; i++) {
        first[i] = i < arg ? 100.0 : 1.0;
        second[i] = first[i];
    }
    for (int64_t round = 0; round < 750; round++) {
        spread(first, second, arg);
        spread(second, first, arg);
    }
    double total = 0.0;
    for (int64_t i = 0; i < arg * arg; i++)
        total += first[i];
    return (int64_t)(total * 1000.0);
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
