grammar Formula {
    rule TOP     { ^ <sum> }
    rule sum     { <left=.sum> $<sign>=<[+-]> <product> || <product> }
    rule product { <left=.product> $<sign>=<[*/]> <term> || <term> }

    proto rule term {*}
    rule term:sym<number> { <digits> }
    rule term:sym<group>  { '(' <sum> ')' }
    rule term:sym<call>   { <name=.ident> '(' [ <sum> ] + % ',' ')' }
    rule term:sym<->      { <.sym> <term> }

    token digits { \d+ [ '.' \d+ ]? }
}
