# Queries, with keywords in either case and the built-in white space.
grammar SQL {
    rule TOP { ^ [ <statement> ';' ]* }

    proto rule statement {*}
    rule statement:sym<select> { :i select <operand> + % ',' from <name> <where>? }
    rule statement:sym<insert> { :i insert into <name> values '(' <operand> + % ',' ')' }
    rule statement:sym<delete> { :i delete from <name> <where>? }

    rule where      { :i where <comparison> + % [ and | or ] }
    rule comparison { <operand> <operator> <operand> }

    token operator { < = != \<= \>= \< \> > }
    token operand  { <name> | <number> | <string> }
    token name     { <.ident>+ % '.' }
    token number   { \d+ [ '.' \d+ ]? }
    token string   { "'" [ <-[']> | "''" ]* "'" }
}
