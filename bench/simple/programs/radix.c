// The twin of radix.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t pass(uint32_t *from, uint32_t *to, int64_t *starts, int64_t count, int64_t shift) {
    for (int64_t i = 0; i < 257; i++)
        starts[i] = 0;
    for (int64_t i = 0; i < count; i++)
        starts[((from[i] >> shift) & 255) + 1]++;
    for (int64_t i = 1; i < 257; i++)
        starts[i] += starts[i - 1];
    for (int64_t i = 0; i < count; i++) {
        int64_t digit = (from[i] >> shift) & 255;
        to[starts[digit]] = from[i];
        starts[digit]++;
    }
    return 0;
}

static int64_t run(int64_t arg) {
    uint32_t *words = calloc(arg, sizeof(uint32_t));
    uint32_t *spare = calloc(arg, sizeof(uint32_t));
    int64_t *starts = calloc(257, sizeof(int64_t));
    int64_t seed = arg;
    int64_t sum = 0;
    for (int64_t round = 0; round < 40; round++) {
        for (int64_t i = 0; i < arg; i++) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            words[i] = seed >> 32;
        }
        for (int64_t shift = 0; shift < 32; shift += 16) {
            pass(words, spare, starts, arg, shift);
            pass(spare, words, starts, arg, shift + 8);
        }
        for (int64_t i = 0; i < arg; i++)
            sum = sum * 31 + words[i];
    }
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
