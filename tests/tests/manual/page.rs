//! As much of Markdown as the manual uses.

use std::fs;
use std::path::{Path, PathBuf};
use teebox_e2e::repo;

pub struct Page {
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    /// All that is outside the blocks.
    prose: String,
}

pub struct Block {
    pub language: String,
    pub text: String,
}

impl Page {
    pub fn all() -> Vec<Page> {
        let docs = fs::read_dir(repo().join("docs")).unwrap().map(|entry| entry.unwrap().path());
        let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        docs.chain(["README.md", "CHANGELOG.md"].map(PathBuf::from)).map(Page::read).collect()
    }

    /// The path is taken from the repository's root.
    pub fn read(path: impl AsRef<Path>) -> Page {
        let mut page = Page { path: repo().join(path), blocks: Vec::new(), prose: String::new() };
        let mut open: Option<Block> = None;
        for line in fs::read_to_string(&page.path).unwrap().split_inclusive('\n') {
            let fence = ["```", "~~~"].iter().find_map(|fence| line.trim().strip_prefix(fence));
            match (fence, &mut open) {
                (Some(language), None) => open = Some(Block { language: language.to_owned(), text: String::new() }),
                (Some(_), Some(_)) => page.blocks.extend(open.take()),
                (None, Some(block)) => block.text += line,
                (None, None) => page.prose += line,
            }
        }
        assert!(open.is_none(), "{}: a block is not closed", page.path.display());
        page
    }

    pub fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.prose.split('`').skip(1).step_by(2)
    }

    /// Each relative link that leads to no file, or to no heading in it.
    pub fn broken_links(&self) -> impl Iterator<Item = &str> {
        let links = self.prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        links.filter(|link| !link.starts_with("https://") && !self.resolves(link))
    }

    fn resolves(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let path = if file.is_empty() { self.path.clone() } else { self.path.parent().unwrap().join(file) };
        path.exists() && (anchor.is_empty() || Page::read(path).anchors().any(|found| found == anchor))
    }

    /// As GitHub makes them of headings.
    fn anchors(&self) -> impl Iterator<Item = String> {
        self.prose.lines().filter(|line| line.starts_with('#')).map(|heading| {
            let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            title.chars().filter(|char| char.is_alphanumeric() || "-_".contains(*char)).collect()
        })
    }
}
