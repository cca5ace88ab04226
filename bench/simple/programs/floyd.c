// The twin of floyd.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t run(int64_t arg) {
    int32_t *cost = calloc(arg * arg, sizeof(int32_t));
    int64_t seed = arg;
    for (int64_t i = 0; i < arg * arg; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        cost[i] = 1 + ((seed >> 33) & 65535);
    }
    for (int64_t k = 0; k < arg; k++) {
        for (int64_t i = 0; i < arg; i++) {
            int64_t first = cost[i * arg + k];
            for (int64_t j = 0; j < arg; j++) {
                int64_t through = first + cost[k * arg + j];
                if (through < cost[i * arg + j])
                    cost[i * arg + j] = through;
            }
        }
    }
    int64_t sum = 0;
    for (int64_t i = 0; i < arg * arg; i++)
        sum = sum * 31 + cost[i];
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
