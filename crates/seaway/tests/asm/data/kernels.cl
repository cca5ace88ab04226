// Kernels that need no device library, and between them reach most kinds of instruction.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define LANE __builtin_amdgcn_workitem_id_x()
#define ITEM (__builtin_amdgcn_workgroup_id_x() * 256 + LANE)

constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
global ulong launches;

static void synchronise(void) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
}

kernel void multiply(global const float *a, global const float *b, global float *c, uint n) {
    local float left[16][17], right[16][17];
    uint x = LANE % 16, y = LANE / 16, row = ITEM / n, column = ITEM % n;
    float sum = 0;
    for (uint base = 0; base < n; base += 16) {
        left[y][x] = a[row * n + base + x];
        right[y][x] = b[(base + y) * n + column];
        synchronise();
        for (uint k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        synchronise();
    }
    c[ITEM] = -__builtin_fabsf(sum) / 3.5f;
}

kernel void histogram(global const uchar4 *pixels, global uint *bins, ulong count) {
    local uint near[256];
    near[LANE] = 0;
    synchronise();
    for (ulong at = ITEM; at < count; at += 65536) {
        uchar4 pixel = pixels[at];
        __sync_fetch_and_add(&near[(77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8], 1);
    }
    synchronise();
    if (__sync_fetch_and_add(&bins[LANE], near[LANE]) == 0) __sync_fetch_and_add(&launches, 1);
}

__attribute__((noinline)) double orbit(double x, double y, int steps) {
    double re = 0, im = 0;
    while (steps-- > 0 && re * re + im * im < 4.0) {
        double next = re * re - im * im + x;
        im = 2 * re * im + y;
        re = next;
    }
    return __builtin_sqrt(re * re + im * im) / (steps + 2);
}

kernel void escape(global double *out, double scale, int steps) {
    out[ITEM] = orbit(scale * (ITEM & 1023) - 2, scale * (ITEM >> 10) - 1.25, steps);
}

kernel void blend(global half4 *colours, global const short2 *weights, half gain) {
    half4 colour = colours[ITEM];
    short2 weight = weights[ITEM] * (short2)(3, -7) + (short2)(64, 1000);
    half shade = colour.x > colour.w ? (half)weight.x : (half)weight.y * 0.15h;
    colours[ITEM] = colour * gain + (half4)(shade, 0.5h, -colour.y, (half)((float)colour.z * 1.7f));
}

kernel void shuffle(global long *keys, global const int *steps, long divisor) {
    long stack[24];
    for (int at = 0; at < 24; at++) stack[at] = keys[ITEM + at] ^ primes[at % 8];
    long key = stack[steps[ITEM] % 24];
    switch (steps[0]) {
    case 0: key /= divisor; break;
    case 1: key = __builtin_popcountl(key) + __builtin_clzl(key); break;
    case 2: key = __builtin_amdgcn_readfirstlane((int)key) * 0x123456789L; break;
    case 7: key = __builtin_amdgcn_ds_swizzle((int)key, 0x41f); break;
    default: key = (key << 13 | (ulong)key >> 51) % 1000003;
    }
    keys[ITEM] = key;
}
