//! The command line of `seaway grep`. Its flags are ripgrep's.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};
use seaway::grammar::Options;

use crate::files;
use crate::options::Engine;
use crate::report::Failure;

#[derive(Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:\n  seaway grep -n \"<< TODO >> ':'?\" src\n  seaway grep -P -t rust 'fn \\w+\\(' src"
)]
pub struct Grep {
    /// What stands between the slashes of Raku's /.../, or with -P a pattern of Perl's
    #[arg(required_unless_present_any = ["regexp", "file", "files", "type_list"])]
    pattern: Option<OsString>,
    /// Files and folders; by default what is piped in, or else the current folder
    pub paths: Vec<PathBuf>,

    /// Search for this pattern too; every other word is then a path
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    /// Search for the pattern on each line of this file too
    #[arg(short, long)]
    file: Vec<PathBuf>,
    /// Read patterns in Perl's notation
    #[arg(short = 'P', long, aliases = ["pcre2", "perl-regexp"])]
    perl: bool,
    /// Read patterns as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Match letters in any case
    #[arg(short, long, overrides_with_all = ["smart_case", "case_sensitive"])]
    ignore_case: bool,
    /// Match letters in any case, unless a pattern has a capital
    #[arg(short = 'S', long, overrides_with = "case_sensitive")]
    smart_case: bool,
    /// Undo -i and -S
    #[arg(short = 's', long)]
    case_sensitive: bool,
    /// Find only matches with no word character on either side
    #[arg(short, long, overrides_with = "line_regexp")]
    word_regexp: bool,
    /// Find only matches that are whole lines
    #[arg(short = 'x', long)]
    line_regexp: bool,
    /// Let a match span lines
    #[arg(short = 'U', long)]
    pub multiline: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    pub invert_match: bool,
    /// Stop after this many selected lines of a file
    #[arg(short, long, value_name = "N")]
    pub max_count: Option<u64>,

    /// Print the number of selected lines
    #[arg(short, long, overrides_with = "count_matches")]
    count: bool,
    /// Print the number of matches
    #[arg(long)]
    count_matches: bool,
    /// Print only the names of files with a selected line
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print only the names of files without one
    #[arg(short = 'L', long, overrides_with = "files_with_matches")]
    files_without_match: bool,
    /// Print the names of the files that would be searched
    #[arg(long)]
    files: bool,
    /// Print a line of JSON for each event, as ripgrep does
    #[arg(long)]
    json: bool,
    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    pub quiet: bool,
    /// Print each match on a line of its own
    #[arg(short, long)]
    pub only_matching: bool,
    /// Print this in place of each match, with $1 or $name for a group
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub replace: Option<OsString>,
    /// Print line numbers, as on a terminal
    #[arg(short = 'n', long, overrides_with = "no_line_number")]
    pub line_number: bool,
    /// Never print line numbers
    #[arg(short = 'N', long)]
    pub no_line_number: bool,
    /// Print the column of the first match, in bytes
    #[arg(long)]
    pub column: bool,
    /// Print the offset of each line in its file, or with -o of each match
    #[arg(short, long)]
    pub byte_offset: bool,
    /// Print a line for each match, with its file, line and column
    #[arg(long)]
    pub vimgrep: bool,
    /// Print the file's name even if there is only one
    #[arg(short = 'H', long)]
    pub with_filename: bool,
    /// Never print file names before lines
    #[arg(short = 'I', long, overrides_with = "with_filename")]
    pub no_filename: bool,
    /// Print a file's name once above its lines, as on a terminal
    #[arg(long, overrides_with = "no_heading")]
    pub heading: bool,
    /// Print a file's name on each of its lines
    #[arg(long)]
    pub no_heading: bool,
    /// End each file name with a zero byte
    #[arg(short = '0', long)]
    pub null: bool,
    /// Leave out lines of more bytes than this
    #[arg(short = 'M', long, value_name = "N")]
    pub max_columns: Option<u64>,
    /// Also print this many lines after each selected line
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<usize>,
    /// Also print this many lines before each selected line
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<usize>,
    /// Also print this many lines on both sides
    #[arg(short = 'C', long, value_name = "N", default_value_t)]
    context: usize,
    /// When to colour the output
    #[arg(long, alias = "colour", value_name = "WHEN", default_value_t)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "auto")]
    pub color: ColorChoice,

    /// In folders, search only files that match this glob, or with ! before it, that do not
    #[arg(short, long)]
    pub glob: Vec<String>,
    /// In folders, search only files of this type
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    pub types: Vec<String>,
    /// In folders, skip files of this type
    #[arg(short = 'T', long, value_name = "TYPE")]
    pub type_not: Vec<String>,
    /// Print the types and their globs
    #[arg(long)]
    pub type_list: bool,
    /// Search hidden files and folders too
    #[arg(short = '.', long)]
    pub hidden: bool,
    /// Pay no heed to .gitignore and .ignore
    #[arg(long)]
    pub no_ignore: bool,
    /// Once, the same as --no-ignore; twice, also --hidden; three times, also binary files
    #[arg(short, long, action = clap::ArgAction::Count)]
    pub unrestricted: u8,
    /// Follow symbolic links in folders
    #[arg(long)]
    pub follow: bool,
    /// Go no more than this many folders deep
    #[arg(short = 'd', long, value_name = "N")]
    pub max_depth: Option<usize>,
    /// Search binary files as if they were text
    #[arg(short = 'a', long)]
    pub text: bool,
    /// Search a folder's files one by one, in order of name
    #[arg(long, value_name = "BY", value_enum, default_value_t = Order::None)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "path")]
    pub sort: Order,
    /// Search this many files at once; by default, one for each processor
    #[arg(short = 'j', long, value_name = "N", default_value_t, hide_default_value = true)]
    pub threads: usize,
    /// What runs the code
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Order {
    Path,
    None,
}

/// What is printed of each file.
#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Lines,
    Json,
    CountOfLines,
    CountOfMatches,
    NameIfSelected,
    NameUnlessSelected,
    Name,
    Nothing,
}

impl Grep {
    /// The patterns. If options give them, or none is needed, the first word is a path.
    pub fn take_patterns(&mut self) -> Result<Vec<String>, Failure> {
        let not_utf8 = |name: &str| Failure::usage(format!("{name} is not UTF-8"));
        let mut patterns = std::mem::take(&mut self.regexp);
        match self.pattern.take() {
            Some(word) if patterns.is_empty() && self.file.is_empty() && !self.files => {
                patterns.push(word.into_string().map_err(|_| not_utf8("the pattern"))?);
            }
            Some(path) => self.paths.insert(0, path.into()),
            None => {}
        }
        for path in &self.file {
            let text = String::from_utf8(files::read(path)?)
                .map_err(|_| not_utf8(&files::input_name(path)))?;
            patterns.extend(text.trim_start_matches('\u{feff}').lines().map(str::to_owned));
        }
        Ok(patterns)
    }

    pub fn regex_options(&self) -> Options {
        Options::default()
            .perl(self.perl)
            .literal(self.fixed_strings)
            .ignore_case(self.ignore_case)
            .smart_case(self.smart_case)
            .whole_words(self.word_regexp)
            .whole_lines(self.line_regexp)
            .multi_line(self.multiline)
            .interpret(self.engine == Engine::Interp)
    }

    pub fn report(&self) -> Report {
        let counts = self.count || self.count_matches;
        let counts_matches = (self.count_matches || self.only_matching) && !self.invert_match;
        match () {
            () if self.files => Report::Name,
            () if self.quiet => Report::Nothing,
            () if self.files_with_matches => Report::NameIfSelected,
            () if self.files_without_match => Report::NameUnlessSelected,
            () if counts && counts_matches => Report::CountOfMatches,
            () if counts => Report::CountOfLines,
            () if self.json => Report::Json,
            () => Report::Lines,
        }
    }

    /// How many lines are printed before and after a selected one.
    pub fn context_lines(&self) -> [usize; 2] {
        let is_wanted = matches!(self.report(), Report::Lines | Report::Json);
        [self.before_context, self.after_context]
            .map(|lines| lines.unwrap_or(self.context) * usize::from(is_wanted))
    }
}

/// `--color` and `--sort` take the next word only if it is one of their values.
pub fn join_optional_values(words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    let (mut is_grep, mut has_ended) = (false, false);
    for word in words {
        let values: &[&str] = match joined.last().and_then(|last| last.to_str()) {
            _ if !is_grep || has_ended => &[],
            Some("--color" | "--colour") => &["always", "auto", "never"],
            Some("--sort") => &["path", "none"],
            _ => &[],
        };
        is_grep |= word == "grep";
        has_ended |= word == "--";
        match joined.last_mut().filter(|_| values.iter().any(|value| word == *value)) {
            Some(option) => option.extend(["=".into(), word]),
            None => joined.push(word),
        }
    }
    joined
}
