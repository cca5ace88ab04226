use Text::Lexical;

#|[ Sections of settings,
    whose values nest. ]
grammar Text::Settings is Text::Lexical is export {
    rule TOP     { ^ <setting>* <section>* }
    rule section { '[' ~ ']' <title=.name> <setting>* }
    rule setting { <key=name> '=' [ <value> || <.panic('a setting needs a value')> ] }

    proto rule value {*}
    token value:sym<number> { <number> <unit>? { make +$<number> } }
    token value:sym<text>   { <string> }
    token value:sym<switch> { :i [ on | off ] >> }
    token value:sym<name>   { <name> }
    rule  value:sym<call>   { <name>'(' <value> * % ',' ')' }
    rule  value:sym<list>   { '[' <value> * %% ',' ']' }

    token unit { < ms s min > }
}

class Text::Settings::Actions {
    has %.seen;
    method TOP($/) { make $<setting>».made.Hash }
    method setting($/) {
        my $key = ~$<key>;
        warn "'$key' is set twice }" if %!seen{$key}++;
        make $key => $<value>.made;
    }
    method value:sym<switch>($/) { make so $/ ~~ /:i ^ on $/ }
}
