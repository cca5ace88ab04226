/* Counts the matches in a JSON file, and lists the keys of its outermost object.
 *
 *     seaway build bench/grammar/json.raku --lib -o json.o
 *     cc -I. examples/grammar/count.c json.o -o count
 *     ./count < settings.json
 */
#include <stdio.h>
#include <stdlib.h>

#include "json.h"

static size_t count(const json_match *match) {
    size_t total = 1;
    for (const json_match *child = json_first(match, NULL); child; child = json_next(match, child, NULL))
        total += count(child);
    return total;
}

int main(void) {
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', stdin);
    json_result *result = json_parse(text, length < 0 ? 0 : (size_t)length);
    if (!result) return JSON_LIMIT;

    int status = json_status(result);
    if (status == JSON_MATCHED) {
        printf("%zu matches\n", count(json_root(result)));
        const json_match *value = json_first(json_root(result), "value");
        printf("%s", json_rule(value));
        for (const json_match *member = json_first(value, "member"); member;
             member = json_next(value, member, "member")) {
            const json_match *key = json_first(member, "string");
            size_t from = json_from(result, key);
            printf(" %.*s", (int)(json_to(result, key) - from), text + from);
        }
    } else {
        printf("line %zu, column %zu:", json_error_line(result), json_error_column(result));
        for (size_t index = 0; json_error_expected(result, index); index++)
            printf(" %s", json_error_expected(result, index));
    }
    putchar('\n');
    json_free(result);
    free(text);
    return status;
}
