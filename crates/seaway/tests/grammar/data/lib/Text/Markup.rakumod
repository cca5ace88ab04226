unit grammar Text::Markup:ver<0.2>;

=head1 Elements whose end tags must repeat their names

token TOP     { <node>* }
token node    { <element> | <comment> | <entity> | <text> }
token text    { <-[<&]>+ }
token entity  { '&' <( \w+ )> ';' }
regex comment { '<!--' (.*?) '-->' }

token element {
    '<' <tag=.ident> [ \s+ <attribute> ]* \s*
    [ '/>' | '>' <node>* '</' $<tag> '>' ]
}

token attribute     { <key=.ident> '=' [ <quoted('"')> | <quoted("'")> ] }
token quoted($mark) { $mark $<text>=[ <!before $mark> . ]* $mark }
