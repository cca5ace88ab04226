// The twin of compress.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t run(int64_t arg) {
    uint8_t *text = calloc(arg + 64, sizeof(uint8_t));
    int32_t *heads = calloc(4096, sizeof(int32_t));
    int32_t *earlier = calloc(arg, sizeof(int32_t));
    int64_t seed = arg;
    for (int64_t i = 0; i < arg; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        text[i] = i > 99 && ((seed >> 50) & 7) != 0 ? text[i - 97] : 97 + ((seed >> 33) & 15);
    }
    int64_t sum = 0;
    for (int64_t at = 1; at < arg; at++) {
        int64_t hash = (text[at] * 961 + text[at + 1] * 31 + text[at + 2]) & 4095;
        int64_t longest = 0;
        int64_t other = heads[hash];
        for (int64_t tries = 0; tries < 8 && other > 0; tries++) {
            int64_t length = 0;
            while (length < 32 && text[other + length] == text[at + length])
                length++;
            if (length > longest)
                longest = length;
            other = earlier[other];
        }
        earlier[at] = heads[hash];
        heads[hash] = at;
        sum = sum * 31 + longest;
    }
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
