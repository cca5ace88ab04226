// Everyday C with no library, no floats and few arguments, so that BPF can take it too. The
// benchmarks compile it once and repeat the output under other names.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;

extern void *allocate(u64 size);
extern void release(void *block);
extern void complain(const char *message, long detail);

struct entry { struct entry *next; const u8 *key; u32 length, hash; long value; };
struct table { struct entry **buckets; u32 mask, count; };
struct node { struct node *left, *right; long key; int height; };
struct packet { u8 version, flags; u16 length; u32 source, target; u16 ports[2]; u8 body[]; };
struct lexer { const u8 *at, *end; long number; int line; };

static u64 statistics[16];
static const u16 primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
u32 checksum_table[256];

u32 hash_bytes(const u8 *bytes, u32 length) {
    u32 hash = 2166136261u;
    for (u32 i = 0; i < length; i++)
        hash = (hash ^ bytes[i]) * 16777619u;
    return hash ^ hash >> 15;
}

static int same_bytes(const u8 *a, const u8 *b, u32 length) {
    while (length && *a == *b)
        a++, b++, length--;
    return length == 0;
}

void table_grow(struct table *table) {
    u32 mask = table->mask * 2 + 1;
    struct entry **buckets = allocate((mask + 1ul) * sizeof *buckets);
    if (!buckets)
        return complain("out of memory while growing a table", mask);
    for (u32 i = 0; i <= table->mask; i++)
        for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = buckets[entry->hash & mask];
            buckets[entry->hash & mask] = entry;
        }
    release(table->buckets);
    table->buckets = buckets;
    table->mask = mask;
    statistics[0]++;
}

long *table_find(struct table *table, const u8 *key, u32 length) {
    u32 hash = hash_bytes(key, length);
    for (struct entry *entry = table->buckets[hash & table->mask]; entry; entry = entry->next)
        if (entry->hash == hash && entry->length == length && same_bytes(entry->key, key, length))
            return &entry->value;
    if (++table->count > table->mask)
        table_grow(table);
    struct entry *entry = allocate(sizeof *entry);
    *entry = (struct entry){table->buckets[hash & table->mask], key, length, hash, 0};
    table->buckets[hash & table->mask] = entry;
    return &entry->value;
}

static int height(struct node *node) { return node ? node->height : 0; }

static struct node *measure(struct node *node) {
    int left = height(node->left), right = height(node->right);
    node->height = 1 + (left > right ? left : right);
    return node;
}

static struct node *rotate(struct node *node, int to_right) {
    struct node *top = to_right ? node->left : node->right;
    if (to_right)
        node->left = top->right, top->right = node;
    else
        node->right = top->left, top->left = node;
    measure(node);
    return measure(top);
}

struct node *tree_insert(struct node *node, long key) {
    if (!node) {
        node = allocate(sizeof *node);
        *node = (struct node){0, 0, key, 1};
        return node;
    }
    if (key < node->key)
        node->left = tree_insert(node->left, key);
    else if (key > node->key)
        node->right = tree_insert(node->right, key);
    int lean = height(node->left) - height(node->right);
    if (lean > 1 && key > node->left->key)
        node->left = rotate(node->left, 0);
    if (lean < -1 && key < node->right->key)
        node->right = rotate(node->right, 1);
    return lean > 1 ? rotate(node, 1) : lean < -1 ? rotate(node, 0) : measure(node);
}

void sort(long *items, long count) {
    while (count > 12) {
        long pivot = items[count >> 1], low = 0, high = count - 1;
        for (;; low++, high--) {
            while (items[low] < pivot) low++;
            while (items[high] > pivot) high--;
            if (low >= high) break;
            long item = items[low];
            items[low] = items[high], items[high] = item;
        }
        sort(items, low);
        items += low, count -= low;
    }
    for (long i = 1, j; i < count; i++) {
        long item = items[i];
        for (j = i; j && items[j - 1] > item; j--) items[j] = items[j - 1];
        items[j] = item;
    }
}

int classify(const struct packet *packet, u32 size) {
    if (size < sizeof *packet || packet->length > size - sizeof *packet)
        return complain("the packet is cut short", size), -1;
    u32 sum = ~0u;
    for (u32 i = 0; i < packet->length; i++)
        sum = checksum_table[(sum ^ packet->body[i]) & 255] ^ sum >> 8;
    statistics[packet->flags & 15] += packet->length;
    if (packet->version != 4 && packet->version != 6)
        return complain("unknown version", packet->version), -2;
    if (packet->source >> 24 == 10 || (packet->target & 0xffff0000) == 0xc0a80000)
        return packet->ports[1] == 443 ? 3 : packet->ports[0] < 1024;
    return 4 + sum % primes[packet->flags >> 4];
}

int next_token(struct lexer *lexer) {
    while (lexer->at < lexer->end) {
        u8 byte = *lexer->at++;
        if (byte == '\n') lexer->line++;
        if (byte >= '0' && byte <= '9') {
            for (lexer->number = byte - '0'; *lexer->at - 48u < 10; lexer->at++)
                lexer->number = lexer->number * 10 + *lexer->at - '0';
            return '0';
        }
        if (byte == '#')
            while (lexer->at < lexer->end && *lexer->at != '\n') lexer->at++;
        else if (byte > ' ')
            return byte;
    }
    return 0;
}

u64 evaluate(struct lexer *lexer, u64 *stack, u32 room) {
    u64 *top = stack;
    for (int token; (token = next_token(lexer));) {
        if (token == '0' ? top == stack + room : top < stack + 2)
            return complain("the stack is too full or too empty on line", lexer->line), 0;
        switch (token) {
        case '0': *top++ = lexer->number; break;
        case '+': top--, top[-1] += *top; break;
        case '-': top--, top[-1] -= *top; break;
        case '*': top--, top[-1] *= *top; break;
        case '/': top--, top[-1] = *top ? top[-1] / *top : 0; break;
        case '&': top--, top[-1] &= *top; break;
        case '<': top--, top[-1] <<= *top & 63; break;
        case '=': top--, top[-1] = top[-1] == *top; break;
        default: complain("unknown operator", token);
        }
    }
    return top > stack ? top[-1] : 0;
}

void mix(u64 state[8], const u64 block[8]) {
    for (int round = 0; round < 6; round++)
        for (int i = 0; i < 8; i += 4) {
            u64 a = state[i] + block[(i + round) & 7], b = state[i + 1], c = state[i + 2], d = state[i + 3];
            a += b, d ^= a, d = d >> 32 | d << 32, c += d, b ^= c, b = b >> 24 | b << 40;
            a += b ^ 0x9e3779b97f4a7c15, d ^= a, d = d >> 16 | d << 48, c += d, b ^= c;
            state[i] = a, state[i + 1] = b >> 63 | b << 1, state[i + 2] = c, state[i + 3] = d;
        }
}
