use v6.d;

=begin pod

=head1 NAME

Text::Lexical - numbers, strings and comments, for other grammars to inherit

=head1 SYNOPSIS

    grammar Mine is Text::Lexical { token TOP { <number> } }

=end pod

#| Comments run from a hash to the end of the line.
role Text::Comments {
    token ws { <!ww> [ \s+ | '#' \N* ]* }
}

grammar Text::Lexical does Text::Comments {
    token name   { <.ident>+ % '-' }
    token number { $<sign>=<[+\-]>? \d+ [ '.' $<fraction>=\d+ ]? }

    proto token string {*}
    token string:sym<single> { "'" ~ "'" $<text>=<-[']>* }
    token string:sym<double> { '"' [ <plain=.run> | '\\' <escape> ]* '"' }
    token run    { <-["\\]>+ }
    token escape { <[nt"\\]> | 'u{' (<.xdigit> ** 1..6) '}' }

    method panic($why) { die "$why at offset {self.pos}" }
}
