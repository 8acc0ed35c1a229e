//! The blank forms that a lab fills in. All but the answers is comment, so a form reads back as answers.

use super::answers::parse_value;
use super::{PicsStatus, PixitItem, PixitKind, Proformas};
use crate::text::printable;

impl Proformas {
    /// Both forms, as one file for `--pics` and `--pixit` alike.
    pub fn forms(&self) -> String {
        format!("{}\n{}", self.pics_form(), self.pixit_form())
    }

    pub fn pics_form(&self) -> String {
        let mut form =
            comment(&format!("PICS for {}\nAnswer each item yes or no, and pass this file with --pics.", self.title));
        for item in &self.pics {
            let status = match &item.status {
                PicsStatus::Mandatory => "Mandatory.".to_owned(),
                PicsStatus::Optional => "Optional.".to_owned(),
                PicsStatus::Conditional(condition) => format!("Mandatory if {condition}, else optional."),
            };
            form += &format!("\n{}{}{}=\n", comment(&item.description), comment(&status), printable(&item.name));
        }
        form
    }

    pub fn pixit_form(&self) -> String {
        let how = "Answer each blank item, and pass this file with --pixit. Defaults are filled in.\n\
                   Put quotes around text that is empty, holds a # or has spaces at its ends.";
        let mut form = comment(&format!("PIXIT for {}\n{how}", self.title));
        for item in &self.pixit {
            let kind = match item.kind {
                PixitKind::Text => "Text".to_owned(),
                PixitKind::Boolean => "Yes or no".to_owned(),
                PixitKind::Integer { min, max } => format!("An integer from {min} to {max}"),
            };
            let secret = if item.secret { "; secret, masked in reports" } else { "" };
            form += &format!("\n{}# {kind}{secret}.\n{}", comment(&item.description), answer_line(item));
        }
        form
    }
}

fn comment(text: &str) -> String {
    text.lines().map(|line| format!("# {}", printable(line)).trim_end().to_owned() + "\n").collect()
}

fn answer_line(item: &PixitItem) -> String {
    let name = printable(&item.name);
    let Some(default) = &item.default else { return format!("{name}=\n") };
    let may_show = (!item.secret || default.is_empty()) && !default.contains('\n') && printable(default) == *default;
    let spellings = [default.clone(), format!("\"{default}\""), format!("'{default}'")];
    match spellings.iter().find(|spelling| may_show && parse_value(spelling) == Ok(Some(default))) {
        Some(spelling) => format!("{name}={spelling}\n"),
        None => format!("# It has a default that is not shown. To replace it, remove the # below.\n#{name}=\n"),
    }
}
