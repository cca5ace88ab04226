//! The README's sessions, and the links between the pages of the manual.

use std::fs;

use crate::support::{blocks, in_repository, replay};

#[test]
fn the_readme_shows_what_is_printed() {
    replay(&blocks("README.md", "console"), tempfile::tempdir().unwrap().path());
}

#[test]
fn links_lead_somewhere() {
    let folders = ["", "docs", "docs/internals", "docs/performance"];
    let files = folders.iter().flat_map(|folder| fs::read_dir(in_repository(folder)).unwrap());
    let pages = files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension() == Some("md".as_ref()));
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let is_there = link.starts_with("http") || page.with_file_name(".").join(link).exists();
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}
