module Text {
    sub depth-of(Str $line --> Int) is export { $line.match(/^ ' '*/).chars div 2 }

    # Entries nest by their indentation.
    grammar Outline {
        token TOP { <entry(0)>+ }
        token entry($depth) {
            [ '  ' ] ** {$depth} <bullet> ' ' <words> \n
            <children=.entry($depth + 1)>*
        }
        token bullet { <[*\-]> | \d+ '.' }
        regex words  { ( <:L>+ ) + % [ ','? ' ' ] <?before \n> }
    }
}
