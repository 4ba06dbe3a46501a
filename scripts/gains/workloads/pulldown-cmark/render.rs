//! Renders a Markdown file as HTML again and again, as a server would, and prints a hash of the HTML.

use pulldown_cmark::{html, Options, Parser};
use std::hash::{DefaultHasher, Hasher};

// Repeating a small document keeps the kernel's reading and paging out of the time.
const ROUNDS: usize = 200;

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).expect("usage: render FILE");
    let markdown = std::fs::read_to_string(path)?;
    let mut page = String::new();
    for _ in 0..ROUNDS {
        page.clear();
        html::push_html(&mut page, Parser::new_ext(&markdown, Options::all()));
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(page.as_bytes());
    println!("{} bytes, hash {:016x}", page.len(), hasher.finish());
    Ok(())
}
