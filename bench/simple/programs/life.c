// The twin of life.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t step(uint8_t *cells, uint8_t *next, int64_t side) {
    int64_t alive = 0;
    for (int64_t y = 0; y < side; y++) {
        int64_t up = (y == 0 ? side - 1 : y - 1) * side;
        int64_t down = (y == side - 1 ? 0 : y + 1) * side;
        int64_t row = y * side;
        for (int64_t x = 0; x < side; x++) {
            int64_t left = x == 0 ? side - 1 : x - 1;
            int64_t right = x == side - 1 ? 0 : x + 1;
            int64_t around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left];
            around += cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
            int64_t lives = around == 3 || (around == 2 && cells[row + x] != 0);
            next[row + x] = lives;
            alive += lives;
        }
    }
    return alive;
}

static int64_t run(int64_t arg) {
    uint8_t *first = calloc(arg * arg, sizeof(uint8_t));
    uint8_t *second = calloc(arg * arg, sizeof(uint8_t));
    int64_t seed = arg;
    for (int64_t i = 0; i < arg * arg; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        first[i] = (seed >> 40) & 1;
    }
    int64_t sum = 0;
    for (int64_t round = 0; round < 150; round++) {
        sum = sum * 31 + step(first, second, arg);
        sum = sum * 31 + step(second, first, arg);
    }
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
