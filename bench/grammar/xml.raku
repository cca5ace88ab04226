# Elements, attributes, comments and text. An end tag must repeat the name of its start tag.
grammar XML {
    token TOP       { <element> \s* }
    token element   { '<' <name> [ \s+ <attribute> ]* \s* [ '/>' | '>' <.comment>? <node>* '</' $<name> '>' ] }
    token attribute { <name> \s* '=' \s* <value> }
    token value     { '"' <-["<]>* '"' | "'" <-['<]>* "'" }
    token name      { <[a..zA..Z_]> <[\w:.\-]>* }
    token comment   { '<!--' .*? '-->' }

    proto token node {*}
    token node:sym<element> { <element> }
    token node:sym<entity>  { '&' <name> ';' }
    token node:sym<text>    { <-[<&]>+ }
}
