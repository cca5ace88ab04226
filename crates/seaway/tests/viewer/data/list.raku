grammar List {
    token TOP  { '<' <item>+ % ',' '>' }
    token item { <[a..z]>+ | <TOP> }
}
