//! Composes terminal text in which what a test wrote stays inert.

use crate::explain::{Line, Tone};
use crate::text::one_line;
use anstyle::{AnsiColor, Style};
use std::fmt::{Display, Write};
use teebox_core::level::Level;
use teebox_core::shorten;

const LONGEST_LINE: usize = 1000;

/// No line starts with a user's text: GitHub Actions would take one that starts with `::` for a command.
#[derive(Default)]
pub struct Screen {
    pub text: String,
    pub color: bool,
}

impl Screen {
    pub fn new(color: bool) -> Self {
        Screen { text: String::new(), color }
    }

    /// A word in the margin, and one line of any text after it.
    pub fn row(&mut self, level: Option<Level>, word: &str, text: impl Display) {
        let style = match level {
            Some(Level::Passed) => AnsiColor::Green.on_default(),
            Some(Level::Failed) => AnsiColor::Red.on_default(),
            Some(Level::Error) => AnsiColor::Magenta.on_default(),
            Some(Level::Skipped) => AnsiColor::Yellow.on_default(),
            None => AnsiColor::Cyan.on_default(),
        };
        self.styled(style.bold(), format_args!("{word:>8}"));
        self.text.push(' ');
        self.text.push_str(&inert(&text.to_string()));
        self.text.push('\n');
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// At most `most` of the lines, from both ends, behind a gutter.
    pub fn block(&mut self, title: &str, lines: &[Line], most: usize) {
        if !lines.is_empty() && !title.is_empty() {
            self.line(Tone::Faint, &format!("── {title} ──"));
        }
        let left_out = if lines.len() > most { most / 2..lines.len() - most / 2 } else { 0..0 };
        for (index, (tone, line)) in lines.iter().enumerate() {
            if !left_out.contains(&index) {
                self.line(*tone, line);
            } else if index == left_out.start {
                self.line(Tone::Faint, &format!("[… {} lines left out …]", left_out.len()));
            }
        }
    }

    fn line(&mut self, tone: Tone, text: &str) {
        let style = match tone {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Added => AnsiColor::Green.on_default(),
            Tone::Removed => AnsiColor::Red.on_default(),
        };
        self.styled(Style::new().dimmed(), "       │ ");
        self.styled(style, inert(&shorten(text, LONGEST_LINE)));
        self.text.push('\n');
    }

    fn styled(&mut self, style: Style, text: impl Display) {
        let style = if self.color { style } else { Style::new() };
        let _ = write!(self.text, "{style}{text}{style:#}");
    }
}

/// The runners of GitHub and Azure also obey `##[` and `##vso[`, anywhere in a line.
pub const COMMAND_MARKS: [&str; 2] = ["##[", "##vso["];

fn inert(text: &str) -> String {
    let line = one_line(text).into_owned();
    if !line.contains("##") {
        return line;
    }
    COMMAND_MARKS.iter().fold(line, |line, mark| line.replace(mark, &mark.replace('[', "\\[")))
}
