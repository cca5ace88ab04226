// The twin of maze.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t visit(uint8_t *walls, int32_t *steps, int32_t *queue, int64_t tail, int64_t cell, int64_t distance) {
    if (walls[cell] != 0 || steps[cell] != 0)
        return tail;
    steps[cell] = distance;
    queue[tail] = cell;
    return tail + 1;
}

static int64_t run(int64_t arg) {
    uint8_t *walls = calloc(arg * arg, sizeof(uint8_t));
    int32_t *steps = calloc(arg * arg, sizeof(int32_t));
    int32_t *queue = calloc(arg * arg, sizeof(int32_t));
    int64_t seed = arg;
    for (int64_t i = 0; i < arg * arg; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        int64_t isEdge = i < arg || i >= arg * arg - arg || i % arg == 0;
        walls[i] = isEdge || ((seed >> 40) & 3) == 0;
    }
    int64_t sum = 0;
    for (int64_t round = 0; round < 40; round++) {
        for (int64_t i = 0; i < arg * arg; i++)
            steps[i] = 0;
        int64_t tail = visit(walls, steps, queue, 0, (round * 7919) % (arg * arg) / 2 + arg, 1);
        for (int64_t head = 0; head < tail; head++) {
            int64_t cell = queue[head];
            int64_t distance = steps[cell] + 1;
            tail = visit(walls, steps, queue, tail, cell - 1, distance);
            tail = visit(walls, steps, queue, tail, cell + 1, distance);
            tail = visit(walls, steps, queue, tail, cell - arg, distance);
            tail = visit(walls, steps, queue, tail, cell + arg, distance);
            sum += distance;
        }
    }
    return sum;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
