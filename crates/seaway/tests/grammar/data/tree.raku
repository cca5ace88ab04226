# raku -I lib tree.raku GRAMMAR FILE: prints Rakudo's tree as `seaway parse --format json` would.

multi shape(Match:D $match) {
    my %shape = from => $match.from, to => $match.to;
    my @list = $match.list.map({ $(shape($_)) });
    my %named = $match.hash.map({ .key => shape(.value) });
    %shape<list> = @list if @list;
    %shape<named> = %named if %named;
    %shape<text> = ~$match unless $match.caps;
    %shape
}
multi shape(Positional:D $matches) { [$matches.map({ $(shape($_)) })] }
multi shape($) { Any }

sub MAIN($grammar, $file) {
    require ::($grammar);
    put Rakudo::Internals::JSON.to-json(shape(::($grammar).parse($file.IO.slurp)), :!pretty, :sorted-keys);
}
