grammar Arithmetic {
    rule  TOP     { <sum> }
    rule  sum     { <sum> $<op>=<[+-]> <product> || <product> }
    rule  product { <product> $<op>=<[*/]> <power> || <power> }
    rule  power   { <atom> [ '^' <power> ]? }
    token atom    { \d+ | '(' <sum> ')' }
}
