/* The twin of firewall.smp, as it would be written in C.
 *
 *     clang -O2 -g --target=bpfel -c firewall.c
 */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef long long i64;

enum { DROP = 1, PASS = 2, IPV4 = 0x0800, TCP = 6, UDP = 17, MAP_TYPE_HASH = 1 };

struct xdp_md {
    u32 data, data_end;
};

struct ethernet {
    u8 destination[6], source[6];
    u16 type;
};

struct ip {
    u8 version_and_length, service;
    u16 length, id, fragment;
    u8 time_to_live, protocol;
    u16 checksum;
    u32 source;
};

struct ports {
    u16 source, destination;
};

static void *(*const map_lookup)(void *map, const void *key) = (void *)1;

struct {
    int (*type)[MAP_TYPE_HASH];
    int (*max_entries)[1024];
    i64 *key, *value;
} blocked __attribute__((section(".maps")));

u8 closed[1024] = {[23] = 1};
i64 packets, dropped, by_protocol[256];

static int drop(void) {
    __sync_fetch_and_add(&dropped, 1);
    return DROP;
}

__attribute__((section("xdp"))) int firewall(struct xdp_md *context) {
    void *end = (void *)(long)context->data_end;
    struct ethernet *ethernet = (void *)(long)context->data;
    struct ip *ip = (void *)(ethernet + 1);

    __sync_fetch_and_add(&packets, 1);
    if ((void *)(ethernet + 1) > end)
        return DROP;
    if (ethernet->type != __builtin_bswap16(IPV4))
        return PASS;

    if ((void *)(ip + 1) > end)
        return DROP;
    u8 protocol = ip->protocol;
    i64 source = __builtin_bswap32(ip->source);
    __sync_fetch_and_add(&by_protocol[protocol], 1);
    if (map_lookup(&blocked, &source))
        return drop();

    if ((protocol != TCP && protocol != UDP) || ip->fragment & __builtin_bswap16(0x1fff))
        return PASS;
    struct ports *ports = (void *)ip + 4 * (ip->version_and_length & 15);
    if ((void *)(ports + 1) > end)
        return DROP;
    u16 port = __builtin_bswap16(ports->destination);
    return port < sizeof closed && closed[port] ? drop() : PASS;
}

char terms[] __attribute__((section("license"))) = "GPL";
