/* A parser that Seaway made from a Raku grammar. Link it with its object and the C library.
 *
 * Any number of threads may parse at once. A result does not refer to its text, and what the
 * functions below give is valid until the result is freed. Offsets count bytes.
 */
#ifndef PREFIX_H
#define PREFIX_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct prefix_result prefix_result;
typedef struct prefix_match prefix_match;

enum {
    PREFIX_MATCHED = 0,
    /* The text does not match, or the grammar's code died. */
    PREFIX_FAILED = 1,
    PREFIX_NOT_UTF8 = 2,
    /* The text is too long, nests too deeply, or needs too much memory. */
    PREFIX_LIMIT = 3
};

/* Matches the whole of a text, apart from its byte-order mark. NULL means that memory ran out. */
prefix_result *prefix_parse(const char *text, size_t length);
/* Frees a result. It may be NULL. */
void prefix_free(prefix_result *result);
/* One of the four values above. */
int prefix_status(const prefix_result *result);

/* The match of the start rule, or NULL. */
const prefix_match *prefix_root(const prefix_result *result);
/* The first capture of a match under a name, such as "key" or "0", or under any name for NULL. */
const prefix_match *prefix_first(const prefix_match *parent, const char *name);
/* The next such capture after one. Both give NULL if there is none, or if the parent is NULL. */
const prefix_match *prefix_next(const prefix_match *parent, const prefix_match *child,
                                const char *name);
/* Where a match starts and ends in the text. */
size_t prefix_from(const prefix_result *result, const prefix_match *match);
size_t prefix_to(const prefix_result *result, const prefix_match *match);
/* The rule that made a match, such as "value:sym<null>", or "" if none did. */
const char *prefix_rule(const prefix_match *match);
/* The name that its parent keeps it under, which for <key=name> is "key"; "" for the root. */
const char *prefix_name(const prefix_match *match);

/* The furthest place that a failed parse reached, or the first byte that is not UTF-8. Lines and
 * columns count from 1, and columns count code points. */
size_t prefix_error_offset(const prefix_result *result);
size_t prefix_error_line(const prefix_result *result);
size_t prefix_error_column(const prefix_result *result);
/* The things that were expected there, from index 0 on; then NULL. */
const char *prefix_error_expected(const prefix_result *result, size_t index);
/* The message that the grammar died with, or NULL. */
const char *prefix_error_message(const prefix_result *result);

#ifdef __cplusplus
}
#endif

#endif
