# The tokens of prose and code, told apart by longest-token matching.
grammar Tokens {
    token TOP { \s* [ <token> \s* ]* }

    proto token token {*}
    token token:sym<keyword> { < fn let if for const return self mut > }
    token token:sym<word>    { <.alpha> \w* }
    token token:sym<number>  { \d+ [ '.' \d+ ]? | 0x <[0..9a..f]>+ }
    token token:sym<string>  { '"' <-["]>* '"' }
    token token:sym<comment> { '//' \N* }
    token token:sym<pair>    { '->' | '&&' | '++' | '::' | '>>' }
    token token:sym<sign>    { \S }
}
