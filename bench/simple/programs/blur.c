// The twin of blur.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t run(int64_t arg) {
    uint8_t *image = calloc(arg * arg, sizeof(uint8_t));
    uint8_t *smooth = calloc(arg * arg, sizeof(uint8_t));
    int64_t seed = arg;
    for (int64_t i = 0; i < arg * arg; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        image[i] = seed >> 56;
    }
    for (int64_t round = 0; round < 400; round++) {
        for (int64_t y = 1; y < arg - 1; y++) {
            for (int64_t x = 1; x < arg - 1; x++) {
                int64_t at = y * arg + x;
                int64_t above = image[at - arg - 1] + 2 * image[at - arg] + image[at - arg + 1];
                int64_t level = image[at - 1] + 2 * image[at] + image[at + 1];
                int64_t below = image[at + arg - 1] + 2 * image[at + arg] + image[at + arg + 1];
                smooth[at] = (above + 2 * level + below) >> 4;
            }
        }
        for (int64_t i = 0; i < arg * arg; i++) {
            int64_t sharp = 2 * image[i] - smooth[i] - 1;
            image[i] = sharp < 0 ? 0 : sharp > 255 ? 255 : sharp;
        }
    }
    int64_t sum = 0;
    for (int64_t i = 0; i < arg * arg; i++)
        sum = sum * 31 + image[i];
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
