// The twin of knapsack.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t run(int64_t arg) {
    int64_t *best = calloc(arg + 1, sizeof(int64_t));
    int64_t seed = arg;
    for (int64_t item = 0; item < 2000; item++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        int64_t weight = 1 + ((seed >> 33) & 511);
        int64_t worth = (seed >> 45) & 1023;
        for (int64_t room = arg; room >= weight; room--) {
            int64_t taken = best[room - weight] + worth;
            best[room] = taken > best[room] ? taken : best[room];
        }
    }
    int64_t sum = 0;
    for (int64_t i = 0; i <= arg; i++)
        sum = sum * 31 + best[i];
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
