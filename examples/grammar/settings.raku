# Settings, one on each line, whose values are numbers, strings and lists.
grammar Settings {
    rule TOP     { ^ <setting>* }
    rule setting { <key=.ident> '=' <value> }

    proto token value {*}
    token value:sym<number> { '-'? \d+ }
    token value:sym<string> { '"' <( <-["]>* )> '"' }
    rule  value:sym<list>   { '[' <value> * % ',' ']' }

    token ws { <!ww> [ \s | '#' \N* ]* }
}
